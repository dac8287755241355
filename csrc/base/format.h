/* The image's structs and constants: the one source for the core, and for the compiler in Python.
 * docs/reference/image-format.md lists the sections. */
#ifndef FV_FORMAT_H
#define FV_FORMAT_H

#include <stdint.h>

/* ---- The container ---- */

#define FV_IMAGE_MAGIC 0x58564946 /* "FIVX" */
#define FV_IMAGE_VERSION 2
#define FV_MAX_TASKS 256
#define FV_WIDE_POINTER_BYTES 896 /* that an arena grows by on a 64-bit CPU; whole cache lines */

typedef struct {
    uint32_t magic, version, bytes, sections;
    uint64_t checksum[2]; /* of `sections`, and of everything after this header */
} fv_image_header;

/* The model's sections come first. Each task's start with "task", its name, ended by a NUL. */
typedef struct {
    char name[4];
    uint32_t offset, bytes;
} fv_section;

/* An image gives the same bits with each of these kernel sets. */
typedef enum {
    FV_ISA_PORTABLE,
    FV_ISA_AVX2,
    FV_ISA_AVX512,
    FV_ISA_NEON,
    FV_ISA_DSP,
    FV_ISA_HELIUM
} fv_isa;

/* ---- Model: the front end ---- */

#define FV_MAX_FFT_SIZE 4096
#define FV_MAX_FILTERS 128
#define FV_MAX_CEPSTRA 64
#define FV_LOG_TABLE_BITS 5
#define FV_TWIDDLE_BITS 14
#define FV_BAND_BITS 13      /* fraction bits of "fban" and "fbab" */
#define FV_STEP_BITS 22      /* fraction bits of fv_cepstrum_row.step */
#define FV_MEAN_GAIN_BITS 16 /* that a band's gain adds to its energy before the logarithm */
#define FV_WINDOW_BLOCK 32   /* windows are padded with zeros to a multiple of this */
#define FV_FILTER_BLOCK 8    /* likewise mel filters, and the rows of the DCT */

/* Section "fpar". */
typedef struct {
    uint32_t sample_rate;
    uint16_t frame_shift, window_length, fft_size, filters, cepstra;
    int16_t emphasis; /* Q15 */
    uint8_t dither, remove_dc, remove_noise;
    uint8_t audio_bits, audio_shift; /* a sample keeps `bits` bits, in steps of 2^shift */
    uint8_t fft_bits, fft_fixed, logspec_bits;
    uint8_t mfcc_bits;
    uint16_t telephone_filters; /* the bands below 4 kHz; "fban" and "fbab" predict the rest */
    uint8_t energy_bits;        /* fraction bits of a band's energy */
    int16_t energy_shift;       /* from a filter's sum to that format, at FFT exponent 0 */
    uint32_t energy_floor;      /* added before the logarithm, with 16 more fraction bits */
    int32_t log_centre;         /* the Q16 log2 energy, in that format, whose code is 0 */
    int32_t log_gain;           /* codes per octave, Q16 */
} fv_frontend_parameters;

/* A front end of one's own, which feeds no scorer, has wider limits. */
#define FV_MAX_WIDE_FFT_SIZE 16384
#define FV_MAX_RADIX 2048 /* a pass takes time in proportion to its radix */
#define FV_MAX_OWN_FILTERS 512
#define FV_MIN_OWN_WINDOW 16
#define FV_WIDE_BITS 32          /* `fft_bits` of the wide FFT, unless it is narrowed... */
#define FV_NARROWED_WIDE_BITS 24 /* ...to at most these */
#define FV_WIDE_FILTER_BLOCK 4   /* as FV_FILTER_BLOCK, for its mel filters */
#define FV_WIDE_PEAK_BITS 30     /* no magnitude in its passes reaches 2^this */

/* What a frame holds beyond an end of the audio. */
typedef enum {
    FV_EDGES_LAST_FRAME, /* one last frame is padded with zeros, after pre-emphasis */
    FV_EDGES_ZEROS,
    FV_EDGES_REFLECT, /* c b | a b c */
    FV_EDGES_MIRROR   /* b a | a b c */
} fv_edges;

/* Section "fopt": where a front end of one's own departs from a model's. With section "frad", the
 * uint16 radix of each pass, its FFT is the wide one. */
typedef struct {
    int32_t log_floor;    /* the least log energy, as `log_centre` */
    uint32_t log_step;    /* as fv_cepstrum_row.step, of the log spectrum */
    int16_t log_zero;     /* added to its codes on their way out, so that they count from zero */
    int16_t floor_shift;  /* `energy_floor` is times 2^this */
    int16_t window_shift; /* the wide FFT's exponent, before the frame is scaled up */
    int16_t sample_shift; /* as `energy_shift`, from a sum of squared samples */
    uint16_t lead, trail; /* samples that are made up before and after the audio */
    uint8_t edges;
    uint8_t frame_alone; /* DC removal and then pre-emphasis see nothing outside the frame */
    uint8_t adds_floor;  /* else `log_floor` alone holds */
    uint8_t energy;      /* the last band is the energy of the frame's samples */
    uint8_t stops_at_logspec;
} fv_frontend_options;

/* Section "fmel". The weights of all filters follow one another in "fwgt". */
typedef struct {
    uint16_t first, bins;
} fv_mel_filter;

/* Section "frow": cepstrum = (row of "fdct" . log spectrum + bias) >> shift, from `low` up. */
typedef struct {
    int64_t bias;
    uint32_t step; /* what 1 is worth in the model's units; the core does not read it */
    int16_t low;
    uint16_t shift;
} fv_cepstrum_row;

/* The stages that count their saturations. */
typedef enum { FV_STAGE_AUDIO, FV_STAGE_FFT, FV_STAGE_LOGSPEC, FV_STAGE_MFCC } fv_frontend_stage;

/* ---- Model: the network ---- */

#define FV_STEP_FRAMES 2      /* the network runs once for so many frames */
#define FV_NAT_BITS 9         /* fraction bits of its log energies and gains, in nats */
#define FV_MAX_ACTIVATION 127 /* so that an activation suits signed and unsigned bytes alike */
#define FV_TILE 8             /* a dense layer's weights lie in tiles of 8 rows by 8 columns */
#define FV_CHANNEL_BLOCK 16   /* a network's width is a multiple of this */
#define FV_MAX_CHANNELS 1024
#define FV_MAX_BLOCKS 32
#define FV_MAX_TAPS 9
#define FV_MAX_BATCH_STEPS 4

/* A row's output is ((sum << FV_SUM_SHIFT) * gain >> 16) + bias, less its layer's `shift` bits. */
#define FV_SUM_SHIFT 5

/* Section "epar". */
typedef struct {
    int32_t to_nats, to_codes;        /* Q16: from a log spectrum's codes, and back */
    int16_t nats_offset;              /* of code 0 */
    int16_t input_floor, mean_centre; /* nats */
    uint16_t mean_steps;              /* that a band's running mean spans */
    uint16_t width;
    uint8_t input_shift, input_zero; /* from nats to an input */
    uint8_t top;                     /* the highest activation; none has other bits */
    uint8_t blocks;
    uint8_t batch; /* steps that are computed together; it changes no result */
} fv_network_params;

/* Section "elay": the input layer; each block's depthwise layer and, but for the last, its dense
 * one; the gains with presence; the states; and perhaps a bottleneck and the senones. Their weights
 * follow one another in "ewei", and their rows' gains and biases in "egai" and "ebia". */
typedef struct {
    uint16_t rows, columns; /* a depthwise layer's channels and taps */
    uint8_t shift, dilation, skip;
} fv_layer;

/* Added to the `shift` of a dense layer whose weights lie [column][row], so that the column of an
 * input that is zero need not be read. Its rows are a multiple of FV_SPARSE_ROWS. */
#define FV_SPARSE_LAYER 128
#define FV_SPARSE_ROWS 64

/* Adjacent columns of scores that are the same state of the same phone. */
typedef struct {
    uint16_t first, count, group;
} fv_run;

#define FV_LONGEST_RUN 256 /* in "erun", whose groups are rows of the states' layer */

/* Section "ehyb": how the network's costs join the Gaussians'. */
typedef struct {
    uint16_t gaussian_gain; /* Q8 */
    uint16_t most;          /* that a state can cost */
    uint16_t plausible;     /* a codebook is scored if one of its states costs no more */
    uint16_t unscored;      /* a senone that is not scored costs this more than the garbage model */
    uint16_t offset;        /* added to every cost, as a senone's own may be negative */
    uint16_t quiet_state;
} fv_hybrid_params;

/* ---- Model: features ---- */

#define FV_MAX_FEATURES 256
#define FV_MAX_DELAY 1000
#define FV_FEATURE_REACH 4 /* the longest difference looks this many frames each way */

typedef enum { FV_STATIC, FV_DELTA, FV_ACCELERATION, FV_LONG_DELTA } fv_feature_kind;

/* Section "ffea". */
typedef struct {
    uint16_t cepstra, dimensions;
    uint16_t terms; /* in "fter": the dimensions, or the inputs of the LDA matrix "flda" */
    uint16_t kinds; /* the first so many are computed */
    uint16_t delay; /* frames that a feature waits, for its differences and a causal mean */
    uint16_t remove_mean;
    int16_t least_c0; /* less its mean: the model knows no deeper silence */
} fv_features_parameters;

typedef struct {
    uint8_t kind, cepstrum;
} fv_feature_term;

#define FV_MAX_CLASSES 64
#define FV_SIGMA_BITS 9 /* from here on, cepstra count in steps of 2^-9 standard deviations */

/* Speech presence is the VAD's log odds of speech, in steps of half a nat. Above 0 is speech. */
#define FV_PRESENCE_STEPS_PER_NAT 2
#define FV_PRESENCE_REACH 16 /* it runs from minus this to one less than this */

/* Section "fvad". Levels are values of C0, and all but the last two serve the energy VAD. */
typedef struct {
    int16_t quietest;       /* any lower level is digital silence */
    uint16_t margin;        /* speech is this far above the floor */
    uint16_t rise;          /* of the floor, each frame */
    uint16_t wobble;        /* noise stays this near to where it began... */
    uint16_t steady_frames; /* ...for this long */
    uint16_t smoothing;     /* Q16, each frame */
    uint8_t lead_frames;    /* a frame takes the highest presence of so many after it, */
    uint8_t release;        /* and at most this less than the frame before */
} fv_vad_parameters;

/* Section "fsby": with it, frames of a steady background are not analysed. */
typedef struct {
    uint8_t deviations;       /* Q4: a level departs by so many of the background's mean ones, */
    uint8_t least_change;     /* and by this sum of samples more */
    uint8_t calm_frames;      /* with no departure, before any is skipped */
    uint8_t memory_frames;    /* that the background is learnt from */
    uint8_t forgotten_frames; /* of those, at each departure */
} fv_standby_params;

/* Section "fmea". Levels are values of C0. */
typedef struct {
    uint16_t memory;           /* loud frames that a causal mean averages over */
    uint16_t window;           /* a loud frame is speech within this of the peak */
    uint16_t headroom;         /* from the expected mean up to the peak */
    uint16_t jump;             /* a change of the peak by this starts the mean afresh */
    uint16_t pause_frames;     /* without speech, that end a segment */
    uint16_t onset_frames;     /* of a segment, after which its peak is believed */
    uint16_t smoothing, decay; /* Q16, each frame */
    uint16_t trust;            /* Q16: the part of its class that is taken out of a frame */
} fv_mean_parameters;

/* Section "fpri": one for each coefficient. */
typedef struct {
    int16_t expected; /* the mean before any evidence; C0's comes from the levels instead */
    uint16_t frames;  /* what that is worth */
    int16_t offset;   /* stands in for the part of the class that is not trusted */
} fv_mean_prior;

#define FV_ADAPTED 16 /* the width of every matrix, and so the most cepstra */
#define FV_MAX_WARPS 32
#define FV_MATRIX_BITS 11    /* fraction bits of a matrix */
#define FV_WARP_SCORE_BITS 7 /* fraction bits of a warp's score, in nats */

typedef struct {
    int16_t at[FV_ADAPTED][FV_ADAPTED];
} fv_matrix;

/* Section "fwar". */
typedef struct {
    fv_matrix matrix;
    int16_t each_frame, once; /* added to its score: for the volume that it changes; its prior */
} fv_warp;

/* Section "fada". */
typedef struct {
    fv_matrix classes;     /* the second moments of the class centres */
    uint16_t prior_frames; /* of the model's own speech, which are mixed with the speaker's */
    uint16_t least_frames; /* with fewer, the warp is used alone */
    uint16_t steps;        /* of gradient ascent in one fit */
    uint16_t period;       /* loud frames between the fits of a stream */
    uint16_t warp_memory, moment_memory; /* a stream halves its sums after this many frames */
} fv_adaptation_parameters;

/* ---- Model: the scorer ---- */

#define FV_SCORER_MAX_STREAMS 64
#define FV_SCORER_MAX_DIMENSIONS 256
#define FV_SCORER_MAX_GAUSSIANS 4096 /* in one codebook */
#define FV_SCORER_MAX_TOP 32
#define FV_SCORER_MAX_BATCH 16
#define FV_SCORER_MAX_COLUMNS 65535
#define FV_SCORER_SPARE 64 /* bytes after blocks, codes and weights; entries after scores */
#define FV_SCORER_LOG_ENTRIES 16384 /* the magnitudes of a 17-bit difference, four to an entry */

enum { FV_DISTANCE_BYTES, FV_DISTANCE_SCALED, FV_DISTANCE_LOG };
enum { FV_COMPRESSION_NONE, FV_COMPRESSION_QHMM, FV_COMPRESSION_SDCHMM };

/* A gain (Q15) turns a value into a stage's code, and a step turns the code back. */
typedef struct {
    int16_t euclid_gain, euclid_step, euclid_max;
    int16_t mahalanobis_gain, mahalanobis_step, mahalanobis_max;
} fv_distance_scale;

typedef struct {
    uint16_t floor, gain, max; /* the gain is Q16 */
} fv_density_scale;

/* Section "spar". */
typedef struct {
    uint16_t distance, compression, top_n;
    uint16_t batch;       /* codebooks whose best are selected together; it changes no result */
    uint16_t weight_bits; /* as stored: 4 or 8 */
    uint16_t subspace, prototypes;   /* dimensions and table entries for each code */
    uint16_t mean_levels;            /* qHMM: a code is variance * mean_levels + mean */
    uint16_t garbage, quiet_senones; /* 1 if the last codebook is it; its first are quiet */
    fv_distance_scale distances;
    fv_density_scale density;
    uint16_t normalized_gain, normalized_step, normalized_max; /* Q15, Q8 */
    uint16_t acoustic_gain, acoustic_step, acoustic_max;       /* Q15, Q8; no gain: as mixed */
    uint8_t weight_levels[16];
} fv_scorer_params;

/* From a feature to the grid of the means, in Q8: (feature * gain >> 16) + offset. */
typedef struct {
    int32_t gain, offset;
} fv_axis;

typedef struct {
    uint16_t gaussians, senones;
} fv_codebook;

/* Section "vgat": one for each speech presence, from the lowest. "vsil" has silence's columns. */
typedef struct {
    uint16_t speech;  /* is added to every other column */
    uint16_t silence; /* the most that it costs above the garbage model; 0 spares the scorer */
} fv_gate_step;

/* ---- Task: the graph ---- */

/* A negated log probability, and that of an HMM transition. The reference's are not rounded. */
#ifndef FV_FLOAT_COSTS
typedef uint16_t fv_cost;
typedef uint8_t fv_step;
/* A cost above a 16-bit tag: one unsigned minimum picks both, and settles ties. Section "gtst". */
typedef uint32_t fv_token;
#define FV_HIGHEST_COST 0xFFFF /* stands for impossible */
#else
typedef double fv_cost, fv_step;
typedef struct {
    double cost;
    uint16_t tag;
} fv_token;
#define FV_HIGHEST_COST 1000000000
#endif
#define FV_NO_STEP 255 /* a skip that the model forbids */

#define FV_MAX_HMMS 0xFFFE /* the two highest numbers mark arcs without one */
#define FV_EMPTY_ARC 0xFFFE
#define FV_FINAL_ARC 0xFFFF /* empty, and an utterance may end on it */
#define FV_WIDEST_LIST 255
#define FV_MAX_ARCS 0x1000000
#define FV_PLAIN_LANES 4 /* of three states without skips, which is what vector kernels handle */

/* What a path notes on leaving an arc; zero for nothing. */
#define FV_LABEL_PHONE 0x7Fu  /* the phone's number plus one, where phones are noted */
#define FV_LABEL_FILLER 0x80u /* silence or noise, which has no phone */
#define FV_LABEL_PAUSE 0x03u  /* of a filler: its fv_pause */
#define FV_LABEL_NOISE 0x04u  /* and that it is no silence */
#define FV_LABEL_WORD_SHIFT 8 /* the number, plus one, of the word that ends here */

/* Section "garc". */
typedef struct {
    uint32_t next; /* the first arc of the list that follows */
    uint32_t label;
    uint16_t hmm;
    uint8_t count; /* arcs in that list; in an n-gram graph, 0 until it is expanded */
    uint8_t index; /* this arc's place in its own list, in an n-gram graph */
} fv_arc;

/* Section "ghmm": one emitting state. A phone's exit cost is charged on entry, as its first `move`.
 */
typedef struct {
    uint16_t column; /* of its senone among the scores */
    fv_step stay, move;
} fv_state;

/* Section "gpar". */
typedef struct {
    uint32_t columns;     /* scores in a frame */
    uint32_t lanes;       /* of each HMM */
    uint32_t start;       /* the first list of a static graph: its first arc << 8 | its length */
    uint32_t final_probe; /* the column that arcs on the way to an end are tagged with */
    uint32_t beam, word_beam;
    uint32_t ceiling;  /* the largest path score, counted from the best */
    uint32_t max_hmms; /* past this many, the beam narrows */
    uint32_t rows;     /* the most that can be active */
    uint32_t forks;    /* the most lists that one frame can visit */
    uint32_t batch;    /* arcs tried at once */
    uint32_t backpointers;
    uint32_t cache_arcs; /* of an n-gram graph; a power of two */
} fv_search_params;

/* ---- Task: an n-gram model ---- */

/* Section "npar". */
typedef struct {
    uint32_t phones, silence;
    uint32_t start_state;
    uint32_t cost_bits;    /* the low bits of a successor or back-off hold its cost code */
    uint32_t cost_step;    /* cost per code */
    uint32_t backoff_zero; /* the back-off code that means no cost */
} fv_ngram_params;

#define FV_MAX_PHONES 127
#define FV_MAX_ORDER 5
#define FV_MAX_TREE_NODES 0x400000
#define FV_UNIGRAMS 0 /* the state with no history; its costs are in the tree */

/* Nodes 0..phones-1 are the words' first phones, and node `phones` is the end of a sentence. */
typedef struct {
    uint32_t span;   /* the end of its targets << 8 | its number of children; a leaf has none */
    uint32_t link;   /* its first child; for a leaf, the word */
    uint16_t sound;  /* its HMM; under a first phone, the second phone; for a leaf, its fan-out */
    fv_cost unigram; /* the least unigram cost below it */
} fv_tree_node;

typedef struct {
    uint32_t first;   /* of its successors, which are target << cost_bits | cost code */
    uint32_t backoff; /* state << cost_bits | cost code */
} fv_ngram_state;

/* One HMM of a word's last phone, and the phones that may follow it. Variants with the same
 * phone and left context form a fan-out; the last variant stands for any phone after silence. */
typedef struct {
    uint32_t first; /* of its right contexts; the next variant's `first` ends them */
    uint16_t hmm, probe;
} fv_variant;

typedef struct {
    uint32_t first; /* of its variants; the next fan-out's `first` ends them */
    uint16_t phone, probe;
} fv_fan_out;

typedef struct {
    uint32_t hmm;
    fv_cost cost;
} fv_filler;

/* Section "lpar": the acoustic look-ahead. */
typedef struct {
    uint32_t block, horizon; /* frames searched after one pass, and frames seen beyond them */
    uint32_t phones, states; /* group p * states + s is state s of phone p */
    uint32_t state_cost, phone_cost; /* of moving on */
} fv_lookahead_params;

/* ---- Task: meaning ---- */

/* A number is (total + group) * factor / 10^decimals. These start as 0, 0, 1 and 0. */
typedef enum {
    FV_MARK_BEGIN,    /* a new entity, though the word before fills the same slot */
    FV_MARK_DIGIT,    /* group = group * a + b */
    FV_MARK_UNIT,     /* group * a moves to the total */
    FV_MARK_SCALE,    /* the total moves to the group; factor *= a; decimals += b */
    FV_MARK_WRAP,     /* likewise, and the group is taken modulo a */
    FV_MARK_TEXT,     /* the value is the text at a in "wtxt" */
    FV_MARK_JSON,     /* likewise, for any value but text and a number */
    FV_MARK_WILDCARD, /* the word stands for any speech */
    FV_MARK_INTENT,   /* the sentence's intent is now the run that starts at mark a */
    FV_MARK_NAME      /* starts such a run, with the name at a; its fixed slots follow */
} fv_mark_kind;

/* Section "wmar", in runs. The first is the intent that a sentence starts with. "wfir" has the
 * first mark of each word, or 0 for none. */
typedef struct {
    uint16_t slot;
    uint8_t kind, more; /* more: the run goes on */
    int32_t a, b;
} fv_mark;

#define FV_NO_THRESHOLD 0xFFFF /* in "wthr", which has each keyword's own */

/* ---- Model: waking ---- */

/* Section "wake". The image's last task then spots the wake phrases, and any other waits for it. */
typedef struct {
    uint32_t timeout_frames; /* for a command to start in */
    uint16_t decide_frames;  /* after a phrase, for a better path to overtake it in */
    uint16_t recall_frames;  /* kept, to be searched again by the next task; a power of two */
} fv_wake_params;

#define FV_MODEL_ID_BYTES 8 /* section "mdid": equal where one task fits two models */

/* ---- Task: utterances ---- */

typedef enum {
    FV_TRANSCRIBE, /* a result is as sure as its words are on average */
    FV_MATCH,      /* an utterance is accepted or rejected whole */
    FV_SPOT        /* each word is accepted or dropped alone, and no utterance ends */
} fv_mode;

/* Section "tpar". */
typedef struct {
    uint32_t items; /* that one result can hold */
    uint32_t threshold;
    uint16_t settle_frames; /* between two hand-outs of the words that all paths share */
    uint16_t echo_frames;   /* of pause, after which an ending's `next_confidence` lapses */
    uint16_t speech_frames; /* with fewer, an utterance need not be a sentence */
    uint16_t quiet_bonus;   /* with keywords, where quiet is the garbage model's best */
    uint8_t mode, keep_phones;
    uint8_t idle_presences; /* the gate is shut at so many of the lowest */
} fv_transcriber_params;

/* Where a pause lies: at a possible end of a sentence, at a certain one, inside it, or before it.
 */
typedef enum { FV_PAUSE_OPEN, FV_PAUSE_CLOSED, FV_PAUSE_INSIDE, FV_PAUSE_BEFORE } fv_pause;

/* What ended an utterance: a full pause, a time-out while sound went on, or a brief pause. */
typedef enum { FV_ENDED_BY_PAUSE, FV_ENDED_BY_TIMEOUT, FV_ENDED_EARLY } fv_ending;

/* Section "tend". The first rule that the leading path meets ends the utterance. */
typedef struct {
    uint8_t pause, ending;
    uint16_t quiet_frames;    /* at least so many with neither a word nor a voice, */
    uint16_t wordless_frames; /* so many without a word, */
    uint16_t confidence;      /* and this confidence in the sentence so far */
    uint16_t next_confidence; /* that the next utterance then needs, whatever the threshold */
} fv_endpoint_rule;

/* Confidence features. A segment of a path is a phone in a static graph, and a word in an n-gram
 * graph. Its LLR is its cost less the garbage model's. Counts are taken as
 * logarithms. */
typedef enum {
    FV_CONFIDENCE_BIAS,
    FV_MEAN_LLR_RATE,   /* LLR a frame, averaged over the segments */
    FV_TOTAL_LLR_RATE,  /* the same, summed */
    FV_EXCESS_LLR_RATE, /* the LLR of the segments that the garbage model beats, a frame */
    FV_WORST_RUN_LLR,   /* of any run of segments */
    FV_MEAN_PATH_GAP,   /* behind the best path, at the segments' ends */
    FV_WORD_MARGIN,     /* ahead of the best other word, at the last end */
    FV_LONGEST_SEGMENT,
    FV_FRAME_COUNT,
    FV_SEGMENT_COUNT,
    FV_WORD_COUNT,
    FV_FILLER_LLR,    /* sound that fillers had to absorb */
    FV_MEAN_PRESENCE, /* in the latest frames of speech: low in noise */
    FV_FILLER_LLR_RATE,
    FV_MEAN_SEGMENT_LENGTH,
    FV_SPEECH_OUTSIDE_WORDS, /* as a share of the words' frames */
    FV_CONTEXT_LLR_RATE,     /* of a word: FV_MEAN_LLR_RATE of its utterance before it */
    FV_CONTEXT_LENGTH,       /* and that part's FV_SEGMENT_COUNT */
    FV_BRANCHING,            /* of the grammar: how many words there usually are to choose from */
    FV_CONFIDENCE_FEATURES
} fv_confidence_feature;

/* Section "tcon". */
typedef struct {
    uint32_t unit;      /* Q12: nats in one step of a cost */
    uint16_t allowance; /* Q4 nats a frame: silence and breath fit a filler better than this */
    int16_t branching;  /* Q8: log2 of that count */
    int16_t word[FV_CONFIDENCE_FEATURES], utterance[FV_CONFIDENCE_FEATURES]; /* Q10 log odds */
} fv_confidence_params;

#endif
