// Stages 5 to 7 of fixvox, as docs/guide/hardware.md gives them: one dimension of one Gaussian in
// each clock cycle. `euclid` follows its inputs by one cycle, `mahalanobis` by two, and `density`
// follows a stream's last dimension by four.
module gaussian #(
    parameter EUCLID_BITS = 8, EUCLID_GAIN = 128, EUCLID_STEP = 256,
    parameter MAHALANOBIS_BITS = 8, MAHALANOBIS_GAIN = 256, MAHALANOBIS_STEP = 128,
    parameter DENSITY_BITS = 8, DENSITY_FLOOR = 0, DENSITY_GAIN = 0
) (
    input clock,
    input first,                // the first dimension of a stream, with which...
    input [15:0] constant_term, // ...this is read
    input signed [15:0] point,
    input signed [7:0] mean,
    input [7:0] precision,
    output reg signed [EUCLID_BITS-1:0] euclid,
    output reg [MAHALANOBIS_BITS-1:0] mahalanobis,
    output reg [DENSITY_BITS-1:0] density
);
  localparam EUCLID_MAX = 2 ** (EUCLID_BITS - 1) - 1;
  localparam MAHALANOBIS_MAX = 2 ** MAHALANOBIS_BITS - 1;
  localparam DENSITY_MAX = 2 ** DENSITY_BITS - 1;

  // Stage 5.
  wire signed [16:0] unclamped = point - 256 * mean;
  wire signed [15:0] difference = unclamped > 32767 ? 32767 : unclamped < -32768 ? -32768 : unclamped;
  wire signed [16:0] steps = (difference * EUCLID_GAIN + 2 ** 14) >>> 15;
  reg signed [8:0] precision_1;
  reg [15:0] constant_1, constant_2;
  reg first_1, first_2;
  always @(posedge clock) begin
    euclid <= steps > EUCLID_MAX ? EUCLID_MAX : steps < -EUCLID_MAX - 1 ? -EUCLID_MAX - 1 : steps;
    {first_1, constant_1, precision_1} <= {first, constant_term, 1'b0, precision};
  end

  // Stage 6.
  wire signed [15:0] product = (euclid * EUCLID_STEP * precision_1 + 2 ** 7) >>> 8;
  wire signed [16:0] sigmas = (product * MAHALANOBIS_GAIN + 2 ** 14) >>> 15;
  wire [15:0] magnitude = sigmas < 0 ? -sigmas : sigmas;
  always @(posedge clock) begin
    mahalanobis <= magnitude > MAHALANOBIS_MAX ? MAHALANOBIS_MAX : magnitude;
    {first_2, constant_2} <= {first_1, constant_1};
  end

  // Stage 7.
  reg [15:0] sum;
  wire [31:0] scaled = mahalanobis * MAHALANOBIS_STEP;
  wire [15:0] square = scaled * scaled >> 14;
  wire [16:0] total = (first_2 ? constant_2 : sum) + square;
  wire [31:0] above = sum > DENSITY_FLOOR ? sum - DENSITY_FLOOR : 0;
  wire [15:0] cost = above * DENSITY_GAIN >> 16;
  always @(posedge clock) begin
    sum <= total > 65535 ? 65535 : total;
    density <= cost > DENSITY_MAX ? DENSITY_MAX : cost;
  end
endmodule
