/* The core's hand-set constants. Those that depend on the model or the task come in the image, from
 * src/fixvox/tuning.py. */
#ifndef FV_TUNING_H
#define FV_TUNING_H

/* Noise suppression has Sphinx's values, with which its models were trained. Shares are in
 * thousandths. */
#define FV_POWER_MEMORY 700 /* share kept each frame: steadier gains, slower onsets */
#define FV_ENVELOPE_RISE 5  /* share a frame: follows new noise sooner, takes more speech for it */
#define FV_PEAK_DECAY 850   /* share kept each frame: how long a loud sound masks what follows */
#define FV_MASKED_LEVEL 200 /* share of that peak which a masked sound is given */
#define FV_GAIN_LIMIT 20    /* ratio, up and down: deeper suppression, more distortion */
#define FV_GAIN_REACH 4     /* bands each side in a gain's mean: less warble, less selective */

/* The cepstral mean and adaptation. */
#define FV_FITTING_PASSES 2  /* over a whole recording, for each: a closer fit, more time */
#define FV_UNMUTING_FRAMES 3 /* after digital silence, before its level is trusted as a floor */

/* Standby. */
#define FV_STANDBY_FIRST_GUESS 8  /* a new background varies by 1/8: calm sooner, or deafer */
#define FV_STANDBY_HOLD_FRAMES 12 /* awake for each that departs: time against stale means */
#define FV_STANDBY_TAIL_FRAMES 16 /* of memory after a sound: false alarms against deafness */

/* The network. */
#define FV_SENONES_AHEAD 32 /* computed at once, at least: fewer calls, more waste */

/* The search. */
#define FV_BEAM_BINS 32  /* of the pruning histogram: nearer to max_hmms, more stack */
#define FV_IDLE_FRAMES 8 /* between crossings, while nobody speaks: less time, later pruning */
#define FV_CROWDED_NARROWING 8 /* a filling table takes 1/8 off the beam: safer, loses more */
#define FV_GAP_SHIFT 2    /* bits of cost that a back-pointer's gap drops: range for precision */
#define FV_MARGIN_SHIFT 2 /* likewise of its margin */
#define FV_EXPANSION_BATCH 64     /* arcs whose cache misses overlap, for more stack */
#define FV_CACHE_FULL_EIGHTHS 7   /* at which the arc cache is emptied: less often, less headroom */
#define FV_CACHE_REFILL_EIGHTHS 6 /* that active arcs may then take: fewer lost, emptied sooner */

/* Where an utterance ends, from the costs of the paths that are in a pause. */
#define FV_RIVAL_COST 128  /* within which one that could go on holds a finished sentence open */
#define FV_TWIN_COST 32    /* within which a finished one lets an unfinished sentence end */
#define FV_FADING_FRAMES 3 /* of falling presence, that foretell a pause: more answers later */
#define FV_WAKE_SLACK_FRAMES 4 /* by which words may overlap, between two searches */

/* Confidence, in frames. */
#define FV_WILDCARD_FRAMES 24       /* from which one is sure: more rejects short words */
#define FV_WILDCARD_PLACE_FRAMES 50 /* to a place for the next word: more finds words in talk */
#define FV_OVERRUN_GAP_FRAMES 12    /* after a word, within which noise runs on from it */
#define FV_OVERRUN_HALVING_FRAMES 4 /* of that noise, that halve a sentence's odds; 4 at least */

/* Speech presence, in its steps. */
#define FV_ENERGY_SPEECH 8          /* the energy VAD's for speech, which no gate holds back */
#define FV_ENERGY_SILENCE 10        /* and below 0 for steady noise: how hard the gate is */
#define FV_MEAN_PRESENCE_FRAMES 128 /* of speech, in the mean that confidence sees */

#endif
