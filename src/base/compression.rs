//! gzip, deflate and brotli, in pieces so small that a caller can stop between them or charge for each.

use brotli::{
    BrotliDecompressStream, BrotliResult, BrotliState,
    enc::{
        StandardAlloc,
        encode::{BrotliEncoderOperation, BrotliEncoderStateStruct},
    },
};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

/// One step reads and writes at most this much.
pub const PIECE_BYTES: usize = 1 << 16;
const WINDOW_BITS: u8 = 15;
const GZIP_FIRST_BYTE: u8 = 0x1f;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Format {
    Gzip,
    /// With zlib's header and checksum.
    Deflate,
    DeflateRaw,
    Brotli,
}

#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    /// With zlib's own words where it has any, such as "incorrect header check".
    #[error("{0}")]
    Corrupt(String),
    #[error("unexpected end of file")]
    Truncated,
}

pub struct Codec {
    format: Format,
    state: State,
    is_finished: bool,
}

enum State {
    Deflating(Compress),
    Inflating(Decompress),
    Packing(Box<BrotliEncoderStateStruct<StandardAlloc>>),
    Unpacking(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
}

struct Progress {
    read: usize,
    written: usize,
    is_finished: bool,
}

impl Codec {
    /// `level` goes up to 9, or 11 for brotli, and a higher one counts as that. The default is 6, or 11 for brotli.
    pub fn compressor(format: Format, level: Option<u32>) -> Self {
        let effort = Compression::new(level.unwrap_or(6).min(9));
        let state = match format {
            Format::Gzip => State::Deflating(Compress::new_gzip(effort, WINDOW_BITS)),
            Format::Deflate => State::Deflating(Compress::new(effort, true)),
            Format::DeflateRaw => State::Deflating(Compress::new(effort, false)),
            Format::Brotli => {
                let mut encoder = Box::new(BrotliEncoderStateStruct::new(StandardAlloc::default()));
                encoder.params.quality = level.unwrap_or(11).min(11) as i32;
                State::Packing(encoder)
            }
        };
        Self { format, state, is_finished: false }
    }

    /// Gzip members that follow one another are one stream.
    pub fn decompressor(format: Format) -> Self {
        let heap = StandardAlloc::default;
        let state = match format {
            Format::Gzip => State::Inflating(Decompress::new_gzip(WINDOW_BITS)),
            Format::Deflate => State::Inflating(Decompress::new(true)),
            Format::DeflateRaw => State::Inflating(Decompress::new(false)),
            // The lenient kind lets the data ask for a window of a gigabyte.
            Format::Brotli => State::Unpacking(Box::new(BrotliState::new_strict(heap(), heap(), heap()))),
        };
        Self { format, state, is_finished: false }
    }

    /// Takes some bytes off the front of `input` and gives the next piece of output, which may be empty. `None` means
    /// that it needs more input or has finished; what is then left of `input` lies beyond the end of the stream.
    ///
    /// `is_last` says that no more input follows this.
    pub fn step(&mut self, input: &mut &[u8], is_last: bool) -> Result<Option<Vec<u8>>, CodecError> {
        if self.is_finished {
            let reads_gzip = self.format == Format::Gzip && matches!(self.state, State::Inflating(_));
            if !reads_gzip || input.first() != Some(&GZIP_FIRST_BYTE) {
                return Ok(None);
            }
            *self = Self::decompressor(Format::Gzip);
        }
        let offered = &input[..input.len().min(PIECE_BYTES)];
        let is_end = is_last && offered.len() == input.len();
        let mut output = vec![0; PIECE_BYTES];
        let progress = self.state.advance(offered, &mut output, is_end)?;
        *input = &input[progress.read..];
        self.is_finished = progress.is_finished;
        if progress.read > 0 || progress.written > 0 {
            output.truncate(progress.written);
            output.shrink_to_fit();
            return Ok(Some(output));
        }
        if is_last && !self.is_finished { Err(CodecError::Truncated) } else { Ok(None) }
    }

    /// Roughly the memory that it holds at this moment.
    pub fn held_bytes(&self) -> usize {
        match &self.state {
            State::Deflating(_) => 384 << 10,
            State::Inflating(_) => 48 << 10,
            State::Packing(encoder) => (1 << 20) + 4 * encoder.input_pos_.min(1 << 22) as usize,
            State::Unpacking(decoder) => (64 << 10) + usize::try_from(decoder.ringbuffer_size).unwrap_or_default(),
        }
    }
}

impl State {
    fn advance(&mut self, input: &[u8], output: &mut [u8], is_end: bool) -> Result<Progress, CodecError> {
        let mut input_left = input.len();
        let mut output_left = output.len();
        let mut read = 0;
        let mut written = 0;
        let is_finished = match self {
            Self::Deflating(deflater) => {
                let read_before = deflater.total_in();
                let written_before = deflater.total_out();
                let flush = if is_end { FlushCompress::Finish } else { FlushCompress::None };
                let status = deflater.compress(input, output, flush).map_err(|error| corrupt(error.message()))?;
                read = (deflater.total_in() - read_before) as usize;
                written = (deflater.total_out() - written_before) as usize;
                status == Status::StreamEnd
            }
            Self::Inflating(inflater) => {
                let read_before = inflater.total_in();
                let written_before = inflater.total_out();
                let status = inflater.decompress(input, output, FlushDecompress::None);
                read = (inflater.total_in() - read_before) as usize;
                written = (inflater.total_out() - written_before) as usize;
                status.map_err(|error| corrupt(error.message()))? == Status::StreamEnd
            }
            Self::Packing(encoder) => {
                let operation = if is_end {
                    BrotliEncoderOperation::BROTLI_OPERATION_FINISH
                } else {
                    BrotliEncoderOperation::BROTLI_OPERATION_PROCESS
                };
                let has_worked = encoder.compress_stream(
                    operation,
                    &mut input_left,
                    input,
                    &mut read,
                    &mut output_left,
                    output,
                    &mut written,
                    &mut None,
                    &mut |_, _, _, _| {},
                );
                if !has_worked {
                    return Err(corrupt(Some("compression failed")));
                }
                encoder.is_finished()
            }
            Self::Unpacking(decoder) => {
                let outcome = BrotliDecompressStream(
                    &mut input_left,
                    &mut read,
                    input,
                    &mut output_left,
                    &mut written,
                    output,
                    &mut 0,
                    decoder,
                );
                if matches!(outcome, BrotliResult::ResultFailure) {
                    return Err(corrupt(None));
                }
                matches!(outcome, BrotliResult::ResultSuccess)
            }
        };
        Ok(Progress { read, written, is_finished })
    }
}

fn corrupt(message: Option<&str>) -> CodecError {
    CodecError::Corrupt(message.unwrap_or("invalid compressed data").into())
}
