"""Setting the model beside real hardware: `tune`, `measure` and `correlate`."""
