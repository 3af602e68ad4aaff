//! Values, types, conversion, marks, refinements and their codecs.
