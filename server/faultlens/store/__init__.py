"""Reading and writing `.faultlens/`, and other tools' formats."""
