//! `ctx.store`: two hosts, kills and stored files.
