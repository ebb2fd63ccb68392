"""Item records, waiting people and the HTML report, computed from labelled conversations."""
