"""Compares the emulator with a real GPU, bit for bit. See docs/instructions.md."""
