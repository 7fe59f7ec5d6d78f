//! The instructions of a compiled pattern, as `libregexp-opcode.h` of the pinned engine numbers them.

/// What an instruction does to the position in the text.
#[derive(Clone, Copy)]
pub enum Opcode {
    /// Its operand is a character of this many bytes.
    Character {
        bytes: usize,
        ignores_case: bool,
    },
    /// Its operand counts the pairs of characters that follow it. A range that ends at 0xffff has no end.
    Ranges {
        bytes: usize,
        ignores_case: bool,
    },
    Space,
    AnyCharacter,
    StartOfText,
    /// It takes no character, and goes on to the next instruction or fails.
    Passes {
        length: usize,
    },
    /// It goes on at the offset in its last four bytes. A look-around does so too, once it holds.
    Jump,
    /// It may pass or jump.
    Branch {
        length: usize,
    },
    /// The end of a match, or something that takes an unknown number of characters.
    Other,
}

impl Opcode {
    pub fn read(byte: u8) -> Self {
        match byte {
            1 | 2 => Self::Character { bytes: 2, ignores_case: byte == 2 },
            3 | 4 => Self::Character { bytes: 4, ignores_case: byte == 4 },
            // dot, any, not_space
            5 | 6 | 8 => Self::AnyCharacter,
            7 => Self::Space,
            9 => Self::StartOfText,
            // The other ends of lines, and the boundaries of words.
            10..=12 | 28..=31 => Self::Passes { length: 1 },
            // goto, lookahead, negative_lookahead
            13 | 40 | 41 => Self::Jump,
            // split
            14 | 15 => Self::Branch { length: 5 },
            // save_start, save_end, set_char_pos, check_advance
            19 | 20 | 42 | 43 => Self::Passes { length: 2 },
            // save_reset
            21 => Self::Passes { length: 3 },
            // loop
            22 => Self::Branch { length: 6 },
            // loop_split
            23..=26 => Self::Branch { length: 10 },
            // set_i32
            27 => Self::Passes { length: 6 },
            36 | 37 => Self::Ranges { bytes: 2, ignores_case: byte == 37 },
            38 | 39 => Self::Ranges { bytes: 4, ignores_case: byte == 39 },
            _ => Self::Other,
        }
    }

    /// With its operands, but not the pairs of a [`Ranges`](Self::Ranges).
    pub fn length(self) -> usize {
        match self {
            Self::Character { bytes, .. } => 1 + bytes,
            Self::Ranges { .. } => 3,
            Self::Jump => 5,
            Self::Passes { length } | Self::Branch { length } => length,
            Self::Space | Self::AnyCharacter | Self::StartOfText | Self::Other => 1,
        }
    }
}
