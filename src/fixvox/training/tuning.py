"""The training recipe's hand-set constants. A pair is a range to draw from, and a share is the
probability that a scene or a chunk gets the treatment."""

from typing import NamedTuple


class Size(NamedTuple):
    width: int
    blocks: tuple[tuple[int, int, int], ...]  # the taps, dilation and skip of each
    bottleneck: int  # 0 for a network without senones
    learning_rate: float  # at its peak; higher explores more, and needs more steps to settle
    weight_decay: float  # higher generalises better, where there are weights to spare


SIZES = {
    # Hears 1.5 s back, which follows noise and echo; more would learn the corpus's sentences.
    "large": Size(
        256,
        (
            *((3, 1, 1), (5, 1, 1), (5, 1, 1), (5, 2, 2), (5, 1, 1)),
            *((5, 4, 0), (5, 2, 2), (5, 8, 0), (5, 1, 0), (3, 1, 0)),
        ),
        64,
        3e-3,
        0.1,
    ),
    # Bounded by a microcontroller: 16,000 weights and 1.5 KB of history. At that size, a deep
    # and narrow network tells speech from noise better than a wide and shallow one.
    "small": Size(
        32,
        (
            *((3, 1, 1), (3, 1, 1), (3, 1, 1), (3, 2, 2)),
            *((3, 1, 0), (3, 4, 0), (3, 1, 0), (3, 1, 0)),
        ),
        0,
        8e-3,
        0.02,
    ),
}

# Labels

BRIDGED_GAP_SECONDS = 0.15  # shorter gaps count as speech; longer would blur quick commands
REAL_PAUSE_SECONDS = 0.08  # a word beside such a gap can be cut out without a trace
ROOM_TONE_MARGIN_SECONDS = 0.08  # kept clear of words, whose edges the alignment may miss
LEAST_CONFIDENCE = 0.7  # of an alignment; lower lets wrong transcripts in
PRIOR_FRAMES = 20  # added to each senone's count; more makes rare senones less eager

# Speech in a scene

SCENE_FRAMES = 800  # longer scenes give chunks more places to start, and fewer rooms and noises
NO_SPEECH_SHARE = 0.2  # more teaches presence about noise, at the cost of phones
COMMANDS_SHARE = 0.44  # short runs of words between pauses; the rest is read passages
COMMAND_WORDS = (1, 1, 1, 1, 1, 2, 2, 3, 6, 9)  # drawn evenly
AT_PAUSE_SHARE = 0.7  # runs that start or end at a real pause: natural, but there are few
COMMAND_GAP_SECONDS = (0.08, 3.0)
PASSAGE_GAP_SECONDS = (0.15, 4.0)
FADE_SECONDS = 0.008  # at a cut; shorter clicks, longer softens plosives
ROOM_TONE_SHARE = 0.85  # pauses hold the recording's own background; otherwise digital silence
NEW_TALKER_SHARE = 0.3  # after a pause
JUMP_SHARE = 0.2  # each run has a level of its own, so that quiet may follow loud
JUMP_DB = 28  # the widest gap between those levels
PASSAGE_TEMPO = (0.82, 1.2)
COMMAND_TEMPO = (0.52, 1.1)  # people say commands more slowly than they read
WARP = (0.86, 1.16)  # of frequency, for other vocal tracts; wider confuses vowels

# Rooms, noise and channels

ROOM_SHARE = 0.35
REVERB_SECONDS = (0.12, 1.1)
DIRECT_DB = (-6, 12)  # the direct path over the echo: from across a room to arm's length
NOISE_SHARE = 0.7  # the rest keeps clean speech accurate
SECOND_NOISE_SHARE = 0.2
NOISE_ROOM_SHARE = 0.5  # of scenes with noise
NOISE_SPEED = (0.6, 1.7)  # changes pitch too, and makes many noises of one
NOISE_COLOUR = 0.45  # the largest coefficient of a random filter; below 0.5 it is stable
PASSING_NOISE_SHARE = 0.15  # noise that starts and stops within the scene
NOISES = {  # each kind's share, and its SNR in dB; louder costs accuracy in quiet
    "recorded": (0.25, (4, 28)),
    "bustle": (0.43, (3, 24)),
    "babble": (0.08, (7, 28)),
    "clatter": (0.07, (-3, 22)),
    "steady": (0.05, (6, 35)),
    "tune": (0.06, (4, 26)),
    "beeps": (0.03, (-12, 20)),
    "clicks": (0.03, (-12, 20)),
}
BABBLE_TALKERS = (4, 12)  # fewer would be speech that presence must deny
BUSTLE_DB = 14  # the widest gap between the layers of a busy place
BUSTLE_BABBLE_SHARE = 0.25  # a cafe, not a kitchen
FAR_VOICES_SHARE = 0.5  # a few talkers who barely rise over a busy place's background
FAR_VOICES_DB = (-4, 6)  # below that background; louder would teach presence to drop speech
FAR_DIRECT_DB = (-15, -3)
WANDER_SHARE = 0.4  # of recordings and textures, whose spectrum then changes as it goes
REVERSED_SHARE = 0.25  # of recordings
IMPACTS = 800  # distinct synthetic knocks and rings
TELEPHONE_SHARE = 0.13
CLIPPING_SHARE = 0.05
CLIPPING_LEVEL = (0.1, 0.7)  # of the peak
COARSE_SHARE = 0.04  # samples of few bits
COARSE_PEAK_STEPS = (20, 127)
OFFSET_SHARE = 0.04  # a DC offset, up to the peak's size
RESIDUAL_DB = -22  # of the noise, left in the gains' target; lower smears what it cannot know

# Chunks, cut from scenes

CHUNK_FRAMES = 400  # shorter gives more first seconds, and less of the steady state
TIGHT_SHARE = 0.15  # start at a word's very start; as many end at a word's very end
LEVEL_DB = (-52, -8, 10)  # least, likeliest and most, from a peak at half of full scale
EQ_DB = 5.0  # the deviation of a microphone's tilt; its finer ripples are smaller
EQ_RIPPLES = 8
ROLL_OFF_SHARE = 0.25  # a microphone that loses its lowest or its highest bands
ROLL_OFF_DB = 30
GAIN_STEP_SHARE = 0.06  # a sudden change of the whole level, as from a gain control
GAIN_STEP_DB = 18
MUTED_SHARE = 0.04  # digital silence in place of the first part
CODEC_SHARE = 0.15  # random error in each band of each frame
CODEC_DB = 2.0

# Optimising

STEPS = 16000
FINE_TUNING_STEPS = 1000
BATCH_CHUNKS = 24
FRESH_SCENES = 3  # for each batch; more is more varied, but takes time from the network
KEPT_SCENES = 600
WARM_UP = 0.02  # of the steps
DECAY = 0.75  # of the steps, over which the learning rate falls to zero
FINE_TUNING_RATE = 5e-4  # the peak learning rate; higher forgets more of the first training
FINE_TUNING_DECAY = 0.02
GRADIENT_LIMIT = 2.0
INPUT_NATS = 3.0  # one unit of the input layer while it trains
GAIN_WEIGHT = 2.0  # of each loss against the states' cross-entropy
PRESENCE_WEIGHT = 4.0
SENONE_WEIGHT = 0.8
NORMALISER_WEIGHT = 0.2  # holds the senones' total to the states'
GAIN_KNEE_NATS = 1.5  # errors beyond it count linearly
EDGE_STEPS = 6  # from speech; further off, presence has no excuse
FALSE_ALARM_WEIGHT = 3.0  # of presence's loss there: fewer words from noise, more quiet ones lost
PAUSE_GAIN_WEIGHT = 0.3  # gains matter less where there is no speech
SENONE_STEPS = 0.3  # the share of steps on which senones are trained, since they are costly
SENONE_PAUSE_ODDS = 0.2  # against a step of speech, in that choice
SENONE_SMOOTHING = 0.1  # towards the state's other senones, for words that the corpus lacks
DISTILLING = 0.6  # the large network's share in the small one's targets

# Quantising and checking

CALIBRATION_BATCHES = 4
CEILING_QUANTILE = 0.9998  # higher clips less and rounds more
RESIDUAL_HEADROOM = 2.0  # over the largest value seen; 16 bits leave room for it
VALIDATION_BATCHES = 8
REPORT_STEPS = 500  # between checkpoints
LEAST_REPORTS = 4  # in a short run
