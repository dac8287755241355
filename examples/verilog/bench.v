// Feeds gaussian.v the files of `fixvox vectors`, and checks every output. Run it in their folder.
module bench;
  `include "parameters.vh"
  localparam TERMS = SCORED_COUNT * GAUSSIAN_COUNT * DIMENSION_COUNT;
  localparam DENSITIES = SCORED_COUNT * GAUSSIAN_COUNT * STREAM_COUNT;

  reg [15:0] lengths[0:STREAM_COUNT-1];
  reg [15:0] points[0:SCORED_COUNT*DIMENSION_COUNT-1];
  reg [7:0] means[0:GAUSSIAN_COUNT*DIMENSION_COUNT-1];
  reg [7:0] precisions[0:GAUSSIAN_COUNT*DIMENSION_COUNT-1];
  reg [15:0] constants[0:GAUSSIAN_COUNT*STREAM_COUNT-1];
  reg [EUCLID_BITS-1:0] euclids[0:TERMS-1];
  reg [MAHALANOBIS_BITS-1:0] distances[0:TERMS-1];
  reg [DENSITY_BITS-1:0] densities[0:DENSITIES-1];

  reg clock = 0, first;
  reg [15:0] constant_term, point;
  reg [7:0] mean, precision;
  wire [EUCLID_BITS-1:0] euclid;
  wire [MAHALANOBIS_BITS-1:0] mahalanobis;
  wire [DENSITY_BITS-1:0] density;

  gaussian #(
      EUCLID_BITS, SPAR_DISTANCES_EUCLID_GAIN, SPAR_DISTANCES_EUCLID_STEP,
      MAHALANOBIS_BITS, SPAR_DISTANCES_MAHALANOBIS_GAIN, SPAR_DISTANCES_MAHALANOBIS_STEP,
      DENSITY_BITS, SPAR_DENSITY_FLOOR, SPAR_DENSITY_GAIN
  ) circuit (clock, first, constant_term, point, mean, precision, euclid, mahalanobis, density);

  task check(input [8*11-1:0] stage, input integer index, input [15:0] got, expected);
    if (got !== expected || ^expected === 1'bx)
      $fatal(1, "%0s %0d is %h, and should be %h", stage, index, got, expected);
  endtask

  integer term, sums = 0, left = 0, checked = 0;
  reg [3:0] ends = 0;  // which terms in the pipeline are the last of their stream

  initial begin
    if (SPAR_DISTANCE == 2) $fatal(1, "this circuit has no logarithmic distances");
    $readmemh("image/sstr.hex", lengths);
    $readmemh("points.hex", points);
    $readmemh("means.hex", means);
    $readmemh("precisions.hex", precisions);
    $readmemh("constants.hex", constants);
    $readmemh("euclid.hex", euclids);
    $readmemh("mahalanobis.hex", distances);
    $readmemh("density.hex", densities);
    for (term = 0; term < TERMS + 3; term = term + 1) begin
      first = left == 0;
      if (first) begin
        left = lengths[sums%STREAM_COUNT];
        constant_term = constants[sums%(GAUSSIAN_COUNT*STREAM_COUNT)];
        sums = sums + 1;
      end
      left = left - 1;
      ends = {ends[2:0], left == 0};
      point = points[term/(GAUSSIAN_COUNT*DIMENSION_COUNT)*DIMENSION_COUNT+term%DIMENSION_COUNT];
      mean = means[term%(GAUSSIAN_COUNT*DIMENSION_COUNT)];
      precision = precisions[term%(GAUSSIAN_COUNT*DIMENSION_COUNT)];
      #1 clock = 1;
      #1 clock = 0;
      if (term < TERMS) check("euclid", term, euclid, euclids[term]);
      if (term >= 1 && term <= TERMS) check("mahalanobis", term - 1, mahalanobis, distances[term-1]);
      if (ends[3]) begin
        check("density", checked, density, densities[checked]);
        checked = checked + 1;
      end
    end
    $display("PASS: %0d values of stages 5 and 6 each, and %0d of stage 7", TERMS, checked);
  end
endmodule
