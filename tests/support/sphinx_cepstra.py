"""PocketSphinx's own cepstra."""

import numpy as np


def peer_cepstra(folder, pcm, model_folder, options):
    from pocketsphinx import Decoder

    decoder = Decoder(hmm=str(model_folder), lm=None, mfclogdir=str(folder), **options)
    decoder.add_jsgf_string("g", "#JSGF V1.0; grammar g; public <g> = go;")
    decoder.activate_search("g")
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()
    del decoder
    return np.fromfile(next(folder.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)
