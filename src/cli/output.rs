//! Where reports go. A file appears only once its report is whole.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use super::CommandError;
use crate::files;
use crate::report::{Format, Report, Style, Summary, Writer};

/// Standard output, where a reader that has gone away is no error.
#[derive(Default)]
pub struct Stdout {
    is_closed: bool,
}

impl Stdout {
    fn ignore_broken_pipe<T>(&mut self, result: io::Result<T>, if_closed: T) -> io::Result<T> {
        if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            self.is_closed = true;
        }
        if self.is_closed { Ok(if_closed) } else { result }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.ignore_broken_pipe(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.ignore_broken_pipe(io::stdout().flush(), ())
    }
}

enum Sink {
    Stdout(BufWriter<Stdout>),
    /// The draft has no name, so an interrupted run leaves nothing behind.
    File {
        draft: BufWriter<File>,
        path: PathBuf,
    },
}

/// One report of a run, in one format and to one place.
pub struct Output {
    pub format: Format,
    writer: Box<dyn Writer>,
    sink: Sink,
}

fn wants_colour() -> bool {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if variable("NO_COLOR").is_some() {
        return false;
    }
    if variable("CLICOLOR_FORCE").is_some_and(|value| value != "0") {
        return true;
    }
    io::stdout().is_terminal() && variable("TERM").is_none_or(|term| term != "dumb")
}

/// Gives the width to wrap text to, or `None` unless standard output is a terminal.
pub fn terminal_width() -> Option<usize> {
    const NARROWEST: usize = 40;
    let (terminal_size::Width(columns), _) = terminal_size::terminal_size_of(io::stdout())?;
    Some(usize::from(columns).max(NARROWEST))
}

/// The draft is made beside the file, so that a folder that cannot be written is noticed before the run.
fn create_draft(path: &Path) -> io::Result<File> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if files::Destination::of(path) == files::Destination::File
        && let Some(folder) = files::real_path(path).parent()
    {
        std::fs::create_dir_all(folder)?;
        return tempfile::tempfile_in(folder);
    }
    tempfile::tempfile()
}

impl Output {
    pub fn open(format: Format, path: Option<&Path>, style: Style) -> Result<Self, CommandError> {
        let sink = match path {
            Some(path) if path != "-" => {
                files::check_links(path)?;
                let draft = create_draft(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
                Sink::File { draft: BufWriter::new(draft), path: path.into() }
            }
            _ => Sink::Stdout(BufWriter::new(Stdout::default())),
        };
        let colour = matches!(sink, Sink::Stdout(_)) && wants_colour();
        Ok(Self { format, writer: format.writer(Style { colour, ..style }), sink })
    }

    pub fn is_closed(&self) -> bool {
        matches!(&self.sink, Sink::Stdout(stdout) if stdout.get_ref().is_closed)
    }

    fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Writer, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), CommandError> {
        let out: &mut dyn Write = match &mut self.sink {
            Sink::Stdout(stdout) => stdout,
            Sink::File { draft, .. } => draft,
        };
        write(&mut *self.writer, out)
            .and_then(|()| out.flush())
            .map_err(|error| format!("cannot write the report: {error}").into())
    }

    pub fn target(&mut self, report: &Report) -> Result<(), CommandError> {
        self.write(|writer, out| writer.target(report, out))
    }

    pub fn finish(mut self, summary: &Summary) -> Result<(), CommandError> {
        self.write(|writer, out| writer.finish(summary, out))?;
        let Sink::File { mut draft, path } = self.sink else { return Ok(()) };
        draft.rewind()?;
        Ok(files::replace(&path, draft.get_ref())?)
    }
}
