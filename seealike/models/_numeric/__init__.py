"""Compiled building blocks that the models share. Every LLVM intrinsic is here."""
