//! `ctx.credentials` and its command.
