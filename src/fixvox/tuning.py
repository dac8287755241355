"""Every hand-set constant of the Python side, with its unit and what it trades.

The core's own are in csrc/base/tuning.h. Limits on input are in docs/reference/limits.md.
Nats are on the scale of the acoustic costs. A "line" is (value at 0 bits, gain for each bit).
"""

from typing import NamedTuple


class TaskDefaults(NamedTuple):
    """Beams are in COST_UNIT. Wider beams and more HMMs lose fewer paths, and take longer."""

    beam: int
    word_beam: int
    max_hmms: int
    threshold: float


# Pruning and rejection

THRESHOLD = 0.3  # confidence: higher accepts fewer wrong results, and fewer right ones
TASK_DEFAULTS = {
    "dictation": TaskDefaults(1050, 620, 1200, 0.0),
    "grammar": TaskDefaults(1600, 1600, 1000, THRESHOLD),
    "keywords": TaskDefaults(600, 600, 1000, THRESHOLD),
    "alignment": TaskDefaults(900, 900, 3000, 0.0),
}
SMALL_VOCABULARY = 1000  # words: with fewer, a wide beam costs little
SMALL_VOCABULARY_BEAM = 1400  # COST_UNIT: that wide beam
FILLER_ALLOWANCE_NATS = 3.0  # a frame: a filler that fits worse counts against the confidence
UNFITTED_WORD_NATS = 1.5  # in a word's favour, with another model: fewer refusals, more wrong slots
KEYWORD_FILLER_ALLOWANCE_NATS = 2.0  # likewise

# Endpointing. Longer pauses answer later, and cut fewer speakers short.


class EndpointRule(NamedTuple):
    """See fv_endpoint_rule. A pause is "open" where a sentence may end, "closed" where it must,
    "inside" where it cannot, and "before" its first word."""

    pause: str
    ending: str
    quiet_seconds: float = 0.0
    wordless_seconds: float = 0.0
    confidence: float = 0.0
    next_confidence: float = 0.0


class Pauses(NamedTuple):
    """Seconds that end an utterance, in each of those places."""

    closed: float
    open: float
    inside: float


GRAMMAR_PAUSES = Pauses(0.13, 0.82, 2.35)
DICTATION_PAUSES = Pauses(0.95, 0.95, 0.95)
VAD_TAIL_SECONDS = 0.35  # of a pause, that the VAD gives to the words on either side
NOISY_PAUSE_SECONDS = 1.0  # more, where the sound never lets up
EARLY_END_CONFIDENCES = (0.5, 0.3)  # for a sentence to end at a "closed" pause, and for the next
WHOLE_DICTATION_PAUSE = 0.6  # seconds between two words that part a file's utterances
WAKE_THRESHOLD = 0.15  # before a grammar, whose own threshold is a second check on a false alarm
WAKE_TIMEOUT_SECONDS = 8.0  # for a command to start in: longer lets more talk through
WAKE_DECIDE_FRAMES = 16  # after a phrase, for a better path to overtake it: false alarms, delay
WAKE_RECALL_FRAMES = 32  # kept for the command's search: RAM against its first sounds
ECHO_SECONDS = 0.6  # of pause after an early ending, past which no breath or echo is expected
LEAST_SPEECH_SECONDS = 0.12  # with less, a grammar's best path may be silence
SETTLE_FRAMES, KEYWORD_SETTLE_FRAMES = 256, 4  # between hand-outs of words: delay against time
RESULT_ITEMS = {"grammar": 32, "keywords": 8, "dictation": 1024, "alignment": 1024}  # RAM

# Dictation, tuned on read speech

LANGUAGE_WEIGHT = 8  # trust in the language model against the sound
DICTATION_WORD_NATS = 12  # for each word: fewer insertions, more deletions
ALTERNATE_PRONUNCIATION_NATS = 6.0  # for any but a word's first, which is the commonest
DICTATION_SILENCE_NATS = 2.0  # to enter a pause: lower lets it swallow short words
DICTATION_NOISE_NATS = 100.0  # to enter a noise: likewise
NEVER_NATS = 40.0  # unweighted: the dearest word; higher coarsens the packed costs
MOST_BACKOFF_BONUS_NATS = 8.0  # that a back-off weight above 1 may give: likewise
DICTATION_GUESSES = 2  # pronunciations of a word that the dictionary lacks: size against hits
NGRAM_COST_BITS = 12  # at most, of a packed cost

# Acoustic look-ahead. Its loose model fits far better than any real path does, and a price on each
# state and phone that it enters makes up for that.

LOOKAHEAD_STATE_COST = 50  # COST_UNIT
LOOKAHEAD_PHONE_COST = 300  # COST_UNIT
LOOKAHEAD_BLOCK_FRAMES = 16  # searched after one pass: time against delay and RAM
LOOKAHEAD_HORIZON_FRAMES = 8  # seen beyond them: pruning against delay

# The search's tables. Larger ones turn fewer paths away, and take more RAM.

DICTATION_HMMS_PER_ENTRY = 32  # at most, for each pronunciation and history of a small model
DICTATION_SPARE_ROWS, DICTATION_SPARE_ROWS_PER_ENTRY = 1000, 8  # the lesser is added
DICTATION_BACKPOINTERS_PER_ROW, DICTATION_BACKPOINTERS = 8, (512, 1 << 15)  # least and most
DICTATION_BATCH = (256, 2048)  # arcs entered together, least and most
CACHED_ARCS_PER_HMM, CACHED_ARCS = 128, (1 << 13, 1 << 20)  # fewer are expanded again more often
HMMS_PER_SPARE_ROW = 4  # in a static graph
ROWS_PER_BATCH_ARC = 4  # likewise
SPARE_FORKS = 16  # for a grammar, and for each word of an aligned text
SPARE_BACKPOINTERS = 48  # beyond two for each row
ROOMY_BACKPOINTERS = 1024  # at least, beside the large network: fewer are swept every few frames

# Grammars and keywords

GRAMMAR_WEIGHT = 6.5  # trust in the grammar's weights against the sound
GRAMMAR_WORD_NATS = 8.0  # for each word: fewer insertions, more deletions
GRAMMAR_SILENCE_NATS = 0.0  # any price makes the edges of words stretch into a pause
GRAMMAR_NOISE_NATS = 20.0  # to enter the garbage model: lower lets it swallow words
GRAMMAR_NOISE_FRAME_NATS = 7.0  # for each frame in it: likewise
GRAMMAR_FREE_CHOICES = 100.0  # words in a loop; past it each costs more, as some fit any sound
SHORT_NUMBER_WEIGHT = 0.25  # of "one oh five": lower hears it less, higher hears it in "to twenty"
SKIP_WORD_WEIGHT = 0.1  # of hassil's skip words: higher hears them in noise, and in other words
UNKNOWN_CONTEXT_HANDICAP = 24  # COST_UNIT, for an entry that may not fit: above other handicaps
WILDCARD_NATS = 20.0  # beyond a word's, to enter one: lower lets it stand for a short word
WILDCARD_FRAME_NATS = 2.0  # a frame: lower lets it swallow words, higher makes them stretch
WILDCARD_PAUSE_NATS = 10.0  # to pause inside one, so that a path that has left it leads
WIDEST_ARC_LIST = 32  # arcs; wider lists are split: RAM against empty arcs
DETERMINISED_ARCS, DETERMINISED_ARCS_PER_ARC = 200, 2  # allowed: sharing against compile time
DETERMINISING_STEPS, DETERMINISING_STEPS_PER_ARC = 2000, 10  # likewise
COST_RANGE_MARKS = 33  # ends tried for a narrow language cost: fit against compile time
KEYWORD_SPEECH_NATS = 3.0  # a frame: a phrase that fits worse is not even a candidate
KEYWORD_NETWORK_NATS = 2.0  # more with a network, whose costs spread wider: fewer are missed
KEYWORD_HESITATION_NATS = 1.0  # a frame of pause in a phrase: lower joins stray words
KEYWORD_GIVE_UP_NATS = 40.0  # to leave half a phrase: must lie within the beam
KEYWORD_QUIET_NATS = 2.45  # a frame, given to quiet: less lets a phrase's first stop fill a pause
KEYWORD_FILLER_NATS = 1.0  # to enter the garbage model, which keeps its segments few

# Alignment: the graph. Dearer ways out of the text report fewer mismatches, true and false.

ALIGN_WORD_NATS = 3.0  # for each word
ALIGN_PAUSE_NATS = 5.0  # to enter a pause
ALIGN_STRAYING_NATS = 50.0  # to leave the text
ALIGN_STRAY_FRAME_NATS = 3.5  # a frame, so that the garbage model loses to the right words
ALIGN_NOISE_FRAME_NATS = 0.5  # a frame, so that it loses to silence
ALIGN_QUICK_SKIP_NATS = 25.0  # a skipped word: a quick pass only has to notice trouble
ALIGN_CAREFUL_SKIP_NATS = 0.25  # likewise: a careful pass has to get past it
ALIGN_CAREFUL_BEAM = 8000  # COST_UNIT: waiting out stray speech must outlast chance matches


class SlipNats(NamedTuple):
    dropped: float  # to leave out one word, and go straight on with the next
    extra: float  # to put one in, with no pause on either side


ALIGN_SENONE_SLIPS = SlipNats(36.0, 10.0)  # with a network that knows senones
ALIGN_SLIPS = SlipNats(55.0, 45.0)  # otherwise, as right words then fit badly more often

# Alignment: the way through a long recording

ALIGN_WORDS_A_SECOND = 4  # a first guess at the text that a piece needs: too few repeat a pass
ALIGN_SPARE_WORDS = 8  # beyond those, in a quick pass
ALIGN_CAREFUL_SPARE_WORDS = 80  # in a careful one: the longest skip, against time
ALIGN_UNSETTLED_SECONDS = 1.0  # at a piece's end, aligned again: the path may yet change
ALIGN_CUT_SECONDS = 2.0  # before those, in which to look for the longest pause
ALIGN_LONGEST_WORD_SECONDS = 15.0  # a longer step is cut off as stray speech, to bound time
ALIGN_LOST_SECONDS = 3.0  # of stray speech, after which the rest of the text is searched
ALIGN_SEARCH_VOCABULARY = 2000  # words listened for in that search: hits against time
ALIGN_LEAST_VOTES = 3  # word pairs that must agree on a place: fewer jump by chance
ALIGN_NEARER_SHARE = 0.6  # of the most votes, with which a nearer place wins
ALIGN_RETURN_WORDS = 6  # in a row, to undo a jump; twice as many if it was borne out
ALIGN_PROOF_WORDS = 100  # after a far jump; until then, it may have gone too far
ALIGN_ANCHOR_PHONES = 16  # so many in a row do not match by chance
ALIGN_NEAR_WORDS = 3  # the most that a slip skips of the text
ALIGN_NEAR_SECONDS = 1.5  # and of the speech

# The ranges of the front end's narrow stages: clipping against a coarse step

SPEECH_RMS = 60.0  # of ordinary samples after pre-emphasis, as a geometric mean over frames
LOG_ENERGY_SPREAD_NATS = 3.5  # the standard deviation of their log energies
CHANNEL_SPREAD = 1.4  # cepstra vary so many times more before their mean is removed
RANGE_SIGMAS_PER_BIT = 0.45  # wider than a Gaussian needs: speech has long tails
# A front end of one's own has no model, so its narrow ranges come from these.
SPEECH_DENSITY = 3e5  # variance a sample at 0 dB of SPEECH_SPECTRUM: a geometric mean over frames
BAND_SPREAD_NATS = 4.0  # the standard deviation of one band's log energy
BAND_CORRELATION_REACH = 2.0  # in ln(1 + Hz / 700): bands this far apart correlate by 1/e
BAND_OWN_SHARE = 0.05  # of a band's variance, which no other shares
LOUDEST_NATS = 40  # the log energy that C0 must hold
STEEPEST_NATS = 8  # the slope that the other cepstra must hold

# The network's costs beside the Gaussians'


class Hybrid(NamedTuple):
    gaussians: float  # the weight of their costs
    states: float  # of the network's costs for base-phone states
    senones: float  # and for senones within those
    prior_exponent: float  # 1 turns posteriors into likelihoods; less favours common sounds
    gain_exponent: float  # of the band gains: less noise left, more speech distorted
    plausible_nats: float  # codebooks with no cheaper state are not scored: time against accuracy
    unscored_nats: float  # what their senones cost above the garbage model
    most_nats: float  # that a state can cost: lower forgives the network's mistakes


SENONE_HYBRID = Hybrid(0.6, 0.55, 0.7, 0.7, 1.0, 5.5, 1.0, 12.0)  # for a network that knows senones
STATE_HYBRID = Hybrid(1.0, 0.6, 0.0, 0.8, 1.0, 7.0, 1.0, 12.0)  # and for one that does not
# A grammar leaves few sounds to tell apart, and much of its time goes on their scores.
GRAMMAR_HYBRID = SENONE_HYBRID._replace(plausible_nats=4.0, unscored_nats=2.75)
HYBRID_OFFSET_NATS = 8.0  # the most by which a senone can beat its state
BATCHED_WIDTH = 128  # wider networks run several steps at once: time against delay and RAM

# Voice activity. A harder gate lets fewer noises become words, and drops more weak ones.


class Gate(NamedTuple):
    opens: float  # log odds of speech, above which it pays nothing
    slope: float  # nats a frame that it pays for each nat of odds below that,
    most_nats: float  # up to this
    silence_nats: float  # the most that silence costs there, above the garbage model
    shuts: float  # log odds at which nothing is scored: time against weak words
    lead_frames: int  # by which presence is brought forward, for the starts of words
    release: float  # nats a frame by which it may fall, for their ends
    standby_nats: float = 0.0  # that speech pays at the lowest presence, which standby gives


NETWORK_GATE = Gate(1.5, 2.0, 8.0, 100.0, -4.0, 12, 0.5)
# A language model has words for any sound. The small network is less sure of speech.
DICTATION_GATE = NETWORK_GATE._replace(opens=4.5, slope=3.0, most_nats=12.0, shuts=-1.5)
SMALL_DICTATION_GATE = DICTATION_GATE._replace(opens=3.0, shuts=-3.0)
ENERGY_GATE = Gate(-4.0, 3.0, 3.0, 2.0, -8.5, 4, 0.5)
VAD_MARGIN_DB = 5  # without a network, speech is this far above the floor
VAD_RISE_DB = 0.08  # of the floor, a frame: follows new noise, and eats into long speech
VAD_WOBBLE_DB, VAD_STEADY_FRAMES = 3, 30  # a level that stays so near for so long is noise
LEVEL_SMOOTHING = 0.3  # a frame: speed against jitter
SPAN_GAP_SECONDS = 0.25  # shorter pauses lie within a span of speech
SPAN_LEAST_SECONDS = 0.08  # shorter spans are left out: clicks against clipped words
SPAN_BLOCK_SECONDS, SPAN_OVERLAP_SECONDS = 60, 2  # heard at once, and again: memory against time
PADDING_FRAMES = 5  # of zeros, to be dropped from an end: fewer moves quiet recordings
WHOLE_SECONDS = 40  # longer audio is cut at pauses, for threads to share and to bound memory
PIECE_SECONDS = (4, 12)  # least and most: longer pieces adapt better, and mix more speakers
CUT_WINDOW_SECONDS = (0.2, 0.6, 1.6)  # over which speech is weighed at a cut

# Standby. A deafer detector saves more in a restless room, and clips more weak words.

STANDBY_DEVIATIONS = 4.5  # mean deviations of the background, by which a sound departs from it
STANDBY_LEAST_CHANGE = 16  # more, in summed samples: a last bit that flickers is no sound
STANDBY_SPEECH_NATS = 60.0  # a frame, so that the search drops all but silence: time
STANDBY_STEADY_FRAMES = 12  # for VAD_STEADY_FRAMES: past the delay, a room's start becomes a word
STANDBY_CALM_FRAMES = 24  # before skipping, at least: time against the weak ends of words
STANDBY_MEMORY_FRAMES = 128  # a steadier estimate, against slower learning of a new background
STANDBY_FORGOTTEN_FRAMES = 8  # of those, for each frame that departs: likewise

# Cepstral mean normalisation. Levels are in dB; a wider window admits more noise.

CMN_CLASSES = 16  # of sounds, which a frame is compared with: fit against time
CMN_CLUSTERING_ROUNDS = 20  # fit against compile time
CMN_WINDOW_DB = 30  # a loud frame is within this of the peak
CMN_HEADROOM_DB = 18  # from the mean of speech up to the peak
CMN_JUMP_DB = 17  # a mean this far from the expected one is forgotten
CMN_ROOM_HEADROOM_DB = 15  # for CMN_HEADROOM_DB, with standby and no network: suits single words
CMN_OPENING_DB = 12  # from a room, which standby expects first, up to the peak: more is deafer
CMN_BELOW_SILENCE_DB = 11  # the least C0: anything quieter is unlike the model's silence
CMN_PEAK_DECAY = 0.002  # a frame: follows a softer speaker, and sinks into noise
CMN_TRUST = 0.75  # the share of its class that is taken out of a frame
CMN_MEMORY_FRAMES = 300  # a steady mean, against following a new microphone
CMN_PAUSE_FRAMES = 20  # without speech, after which its level may have changed
# Frames that the prior is worth. Microphones and voices differ mostly in the low coefficients.
CMN_C0_PRIOR_FRAMES, CMN_C1_PRIOR_FRAMES, CMN_PRIOR_FRAMES_PER_COEFFICIENT = 30, 10, 2
CMN_PLAIN_DELAY_FRAMES = 20  # with network=none, which looks no further ahead than that
CMN_DELAY_FRAMES, CMN_SMALL_DELAY_FRAMES = 16, 12  # a better first word, against delay and RAM
# The prior: Hz, and the mean log spectrum of recorded speech there, in dB.
SPEECH_SPECTRUM = ((200, 2), (450, 0), (1100, -13), (2000, -18), (4000, -24), (6500, -33))

# Speaker adaptation

VTLN_STEPS = 4  # warps on each side of none: reach against time
VTLN_STEP = 0.03  # ln of the ratio between two warps
VTLN_KNEE = 0.8  # above this share of the band, a warp bends back to meet its upper edge
VTLN_PENALTY_NATS = 10.0  # for the square of the steps: large, as frames are not independent
VTLN_JACOBIAN_SHARE = 0.8  # of ln |warp|: in full it holds the choice too near to no warp
VTLN_MEMORY_FRAMES = 400  # a steady choice, against following a new speaker
FMLLR_MEMORY_FRAMES = 1500  # likewise
FMLLR_PRIOR_FRAMES = 700  # of the model's own speech: safety against gain
FMLLR_LEAST_FRAMES = 100  # with fewer, the warp is used alone
FMLLR_STEPS = 32  # of gradient ascent: fit against time
FMLLR_PERIOD_FRAMES = 32  # between the fits of a stream: likewise

# Narrow-band audio

NARROWBAND_BELOW_HZ = 11000  # at a lower sample rate, the upper bands are predicted
TELEPHONE_HZ = 3900  # resamplers and codecs pass little above this
RESTORATION_CLASSES = 64  # of sounds, each with its own correction: fit against time and bytes
RESTORATION_SILENCE_SHARE = 0.2  # the prior of the silent class
RESTORATION_RIPPLE = 0.1  # nats squared: the detail in a log spectrum that the cepstra omit
RESTORATION_WITHIN_SHARE = 0.3  # of a senone's variance, which is diagonal and so says little

# The scorer's grid and narrow stages. A coarse step trades against a low clamp, so each range grows
# with the width. The lines were fitted to the least error in the scores of read speech.

GRID_SAMPLE = 2048  # Gaussians of each stream that are looked at: fit against compile time
GRID_REACH_SIGMAS = 2.0  # beyond the outer means
GRID_OUTLIERS = 0.005  # the share of Gaussians that may lie off the grid
GRID_TOP_QUANTILE = 0.9  # of the Gaussians' constants, that the density stage holds
GRID_FLOOR_STEPS = (4.0, 7.0)  # below: stage 6 is too coarse; above: sums reach too few nats
EUCLID_REACH = (48, 14)  # line, in grid steps
MAHALANOBIS_REACH = (2.4, 0.45)  # line, in sigmas
LOG_EUCLID_REACH = (20, 22)  # line, in grid steps
LOG_MAHALANOBIS_REACH, LOG_MAHALANOBIS_MOST = (2.2, 0.7), 8.0  # line and limit, in sigmas
LOG_OCTAVES, LOG_MOST_OCTAVES = (0.7, 0.75), 9.0  # line and limit
DENSITY_SHARE = (0.08, 0.115)  # line: the share of the full range that is kept
DENSITY_SHARE_PER_WIDE_BIT = 0.05  # added to all of it, past 8 bits
DENSITY_CUT_BELOW = 0.28  # the share of the rest that is cut from the bottom
NORMALIZED_SHARE = (0.4, 0.15)  # line: the share of the clamp that is kept
ACOUSTIC_SHARE = (0.42, 0.11)  # likewise

# The scorer's model

CLAMP_NATS_PER_DIMENSION = 0.756  # Sphinx's 96 steps for 13: lower forgives noise, and blurs
COLLAPSED_VARIANCE_SHARE = 1e-3  # of the mean variance: a sharper Gaussian is left out
WEIGHT_TEMPERATURE_NATS = 4.0  # over which an error in a weight comes to matter e times less
QHMM_MEAN_BITS = 5  # of a byte
QHMM_VARIANCE_BITS = 3  # the rest of it
SDCHMM_SUBSPACE = 2  # dimensions to a code: bytes against accuracy
SDCHMM_PROTOTYPES = {0: 32, 1500: 64, 2500: 256}  # from so many Gaussians: likewise
SHARP_SDCHMM = (1, 16)  # those two with merging = "sharp", whose fit a coarser code would undo
LLOYD_ROUNDS = 40  # for a stage's levels: fit against compile time
CLUSTER_ROUNDS_PER_SPLIT = 4  # likewise
MOST_CLUSTERED = 8192  # Gaussians that shape the clusters; the rest only join them
MERGED_PAIRS_AT_ONCE = 1 << 20  # speed against memory

# The garbage model

GARBAGE_GAUSSIANS = 128  # in a stream, at most: rejection against time and bytes
GARBAGE_POOLED_GAUSSIANS = 64  # up to here a phone's states share weights: a third of the bytes
GARBAGE_SAMPLED_HMMS = 100  # to measure its log-likelihood ratio: noise against compile time
# Nats. Confidence is fitted to en-us, whose senones beat its garbage model by this much, by state
# or pooled. A simpler model is nearly equalled by its own, which is held back by the difference.
GARBAGE_USUAL_LLR = (-1.8, -3.1)

# G2P and spelling

G2P_ORDER = 6  # graphones in an n-gram: accuracy against memory
G2P_BEAM = 8  # hypotheses: accuracy against time
G2P_DISCOUNTS = (0, 0.85, 1.3, 1.7)  # Kneser-Ney, for counts of 0, 1, 2, and 3 or more
G2P_ALIGNMENT_ROUNDS = 5  # accuracy against time
G2P_SAMPLE_WORDS = 10_000  # that those rounds see: enough to learn an alphabet
G2P_SAMPLE_WORDS_PER_LETTER = 100  # a script of many characters gets more
G2P_UNSEEN_COUNT = 0.01  # given to what was never seen, so that every word can be aligned
ACRONYM_LETTERS = 4  # an unknown word up to so long may be spelt out
VOWELLESS_ACRONYM_LETTERS = 8  # one without vowels always is

# Fitting a device: the steps down to a budget. Below these, accuracy falls fast.

BUDGET_PLANS = ("tiny", "micro")
BUDGET_GAUSSIANS = (8, 6)
BUDGET_HMMS = (80, 64, 48, 32)

# Reading audio

MAX_FLOAT_PEAK = 16  # of full scale: below it floats overshoot, above it they are in int16 units
QUIET_PEAK = 4096  # int16 units: fine audio below it is raised, so that rounding loses less
MAX_BOOST_BITS = 8  # all that 24 bits hold; more would turn rounding dust into sound
SILENT_CHANNEL_POWER = 1e-6  # of the strongest channel's: higher leaves out a faint speaker
INVERTED_CHANNEL_CORRELATION = -0.1  # nearer 0 also turns over unrelated channels
CUT_OFF_SECONDS = 0.5  # short of a stated length, for a warning: less would blame codecs' padding

# Subtitles. Fuller cues are fewer, and harder to read.

CUE_LINE_CHARACTERS = 42
CUE_MAX_SECONDS = 7.0
CUE_MIN_SECONDS = 1.0
CUE_CHARACTERS_A_SECOND = 17  # the speed of reading
CUE_LONG_PAUSE_SECONDS = 0.8  # always ends a cue
CUE_PUNCTUATION_SECONDS = {".": 0.6, "?": 0.6, "!": 0.6, ",": 0.25, ";": 0.3, ":": 0.3}  # as pauses

# Work at a time. More is faster, and takes more memory or answers later.

SAMPLES_PER_CALL = 1 << 19  # into the core; Ctrl-C is seen between two
AUDIO_BLOCK_FRAMES = 1 << 16
AUDIO_KEPT_SAMPLES = 1 << 20  # up to which audio is decoded once, though it is looked at twice
PIPE_KEPT_BYTES = 1 << 22  # in memory; more goes to a temporary file
PIPE_BLOCKS_A_SECOND = 50  # when live
LIVE_FILTER_SAMPLES = 96  # at the lower rate; resampling a stream holds back half of them
LIVE_FILTER_CUTOFF = 0.96  # of the lower rate's Nyquist frequency; higher lets aliases in
LISTEN_CHUNKS_A_SECOND = 20
LISTEN_BUFFER_SECONDS = 0.5  # of the sound device
SERVE_URI = "tcp://127.0.0.1:10300"  # the usual port of Wyoming's speech-to-text
SERVE_CONNECTIONS = 128  # each may hold a decoder's arena
SERVE_IDLE_SECONDS = 60  # shorter frees a dead client's place sooner, and drops a slow one
ITEMS_AHEAD_PER_JOB = 8
ARPA_BLOCK_BYTES = 1 << 18
TEXT_BLOCK_BYTES = 1 << 20
REFERENCE_VALUES_AT_ONCE = 1 << 18
REFERENCE_STEPS_AT_ONCE = 256
REFERENCE_UNSETTLED_FRAMES = 200  # held back from a stream, as their features may still change
SWEEP_PENDING_JOBS = 512
