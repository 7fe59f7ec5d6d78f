//! The plugin API as its readers get it: the model's catalogue, the `.d.ts` and the reference page.

pub mod catalogue;
pub mod reference;
