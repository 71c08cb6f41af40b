//! A line on standard error that shows a long query is alive. It appears only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tokio_util::task::AbortOnDropHandle;

/// A quick query shows nothing, rather than a flicker.
const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub struct Progress {
    line: ProgressBar,
    reveal: AbortOnDropHandle<()>,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed}, {human_pos} rows so far. Ctrl-C cancels");
        let line = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_finish(ProgressFinish::AndClear);
        let hidden = line.clone();
        let reveal = tokio::spawn(async move {
            tokio::time::sleep(DELAY).await;
            hidden.set_draw_target(ProgressDrawTarget::stderr());
            hidden.enable_steady_tick(TICK);
        });
        Self { line, reveal: AbortOnDropHandle::new(reveal) }
    }

    /// Notes the rows so far, and takes the line away while `print` runs.
    pub fn update<T>(&self, rows: usize, print: impl FnOnce() -> T) -> T {
        self.line.set_position(rows as u64);
        self.line.suspend(print)
    }

    pub fn clear(&self) {
        self.reveal.abort();
        self.line.finish_and_clear();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
