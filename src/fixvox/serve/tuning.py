"""The server's hand-set constants."""

EVENT_BYTES = 1 << 22  # two minutes of 16 kHz audio, for clients that send a file as one chunk
HEADER_BYTES = 1 << 16  # an event's first line
REQUEST_SECONDS = 300  # of audio to transcribe; Home Assistant stops at 15

# Least and most audio for one turn on a thread. Home Assistant sends 10 ms at a time, which takes
# less to decode than to hand over. The least delays a wake word, and the most other clients.
TURN_SECONDS = (0.05, 0.5)
LINGER_SECONDS = 1  # for a client to read its error
DICTATION_MARGIN_SECONDS = 0.3  # round a sentence with a wildcard, for the noise to be heard
