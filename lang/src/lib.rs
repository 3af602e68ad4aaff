//! The expression evaluator and block schemas.
