"""Input and output files: archives, decoding, JSON streams, atomic writes and escaping."""

import logging

from .escaping import sanitise_log_record

logging.getLogger("spacy_speechact").addFilter(sanitise_log_record)
