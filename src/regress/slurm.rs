//! Hands runs to Slurm as job arrays, and gathers what the tasks write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::entry::Entry;
use super::journal::{Reader, journals_in};
use super::plan::Plan;
use super::pool::{Runner, Sink};
use super::protocol::Job;
use super::slurm_task::Work;
use super::store::JOURNAL;
use crate::base::{Error, Result, write_atomic};

/// How to use a Slurm cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlurmOptions {
    /// More arguments for `sbatch`.
    pub arguments: Vec<String>,
    /// How many runs a task does.
    pub batch: Option<usize>,
    /// How often the runs of a task that died are submitted again.
    pub retries: u32,
}

/// At most this many runs are with Slurm at a time.
const WAVE: usize = 100_000;
/// Unless told, a task does at least this many runs.
const BATCH: usize = 10;
/// The time between two looks at the queue grows to this, to spare the controller.
const SLOWEST_LOOK: Duration = Duration::from_secs(15);
/// For how long the controller may be out of reach.
const PATIENCE: Duration = Duration::from_secs(600);
/// The file that names an array for as long as it may be running.
const SUBMITTED: &str = "submitted";
const ENDED: [&str; 9] = ["BF", "CA", "CD", "DL", "F", "NF", "OOM", "PR", "TO"];

pub(super) struct Slurm {
    options: SlurmOptions,
    work: Work,
    most_tasks: usize,
    throttle: Option<usize>,
    journals: PathBuf,
}

impl Slurm {
    pub fn new(plan: &Plan) -> Result<Self> {
        let config = output(&mut tool("scontrol", ["show", "config"]))?;
        let most_tasks = array_limit(&config)
            .ok_or_else(|| Error::tool("this cluster has no job arrays: its MaxArraySize is 0"))?;
        Ok(Self {
            options: plan.options.slurm.clone().unwrap_or_default(),
            work: Work::new(plan)?,
            most_tasks,
            throttle: plan.options.jobs,
            journals: PathBuf::new(),
        })
    }

    /// Runs one array to its end, and gives back the jobs that have no result and its folder.
    fn run_array(&self, jobs: &[Job], batch: usize, sink: &mut dyn Sink) -> Result<Left> {
        let made = tempfile::Builder::new().prefix("array-").tempdir_in(&self.journals);
        let folder = made.map_err(|cause| Error::writing(&self.journals, cause))?;
        let script = self.work.write(folder.path(), jobs, batch)?;
        let tasks = jobs.len().div_ceil(batch);
        let array = self.submit(&script, tasks)?;
        let folder = folder.keep();
        sink.remark(&format!("Slurm job {} has {} runs in {tasks} tasks", array.id, jobs.len()));

        let prefix = format!("{JOURNAL}{}-", folder.file_name().unwrap_or_default().display());
        let mut waiting: BTreeMap<u64, &Job> = jobs.iter().map(|job| (job.order, job)).collect();
        let mut readers = BTreeMap::new();
        let (started, mut answered, mut has_ended) = (Instant::now(), Instant::now(), false);
        loop {
            // Only a read that follows the end of the array is sure to be the last.
            for path in journals_in(&self.journals, &prefix)? {
                let reader = readers.entry(path.clone()).or_insert_with(|| Reader::new(path));
                let mut entries = Vec::new();
                reader.read(sink.layouts(), |entry, _, _| {
                    entries.extend(waiting.remove(&entry.order).map(|_| entry));
                    Ok(())
                })?;
                entries.into_iter().try_for_each(|entry| sink.take(entry))?;
            }
            Work::check(&folder)?;
            if has_ended {
                break;
            }
            let pause = if waiting.is_empty() { Duration::ZERO } else { started.elapsed() / 10 };
            if !wait(pause.clamp(Duration::from_millis(500), SLOWEST_LOOK), sink) {
                array.cancel();
                has_ended = true;
                continue;
            }
            match array.has_ended() {
                Ok(ended) => (has_ended, answered) = (ended, Instant::now()),
                Err(error) if answered.elapsed() > PATIENCE => return Err(error),
                Err(_) => {}
            }
        }
        // The regression's own journal has all that these had. Logs stay if a run went missing.
        readers.into_keys().for_each(|path| drop(fs::remove_file(path)));
        array.forget();
        if waiting.is_empty() {
            let _ = fs::remove_dir_all(&folder);
        }
        Ok(Left { jobs: waiting.into_values().cloned().collect(), logs: folder })
    }

    fn submit(&self, script: &Path, tasks: usize) -> Result<Array> {
        let folder = script.parent().unwrap_or(script);
        let throttle = self.throttle.map(|most| format!("%{most}")).unwrap_or_default();
        let mut sbatch = tool("sbatch", ["--job-name=pinwright", "--open-mode=append"]);
        sbatch.arg(format!("--output={}/task-%a.log", folder.to_string_lossy().replace('%', "%%")));
        sbatch.args(&self.options.arguments);
        sbatch.args(["--parsable".to_owned(), format!("--array=0-{}{throttle}", tasks - 1)]);
        let answer = output(sbatch.arg(script))?;
        let line = answer.lines().last().unwrap_or_default().trim();
        let array = Array::named(line, folder)
            .ok_or_else(|| Error::tool(format!("sbatch gave no job number, but `{answer}`")))?;
        write_atomic(&array.record, |out| out.write_all(line.as_bytes()))?;
        Ok(array)
    }
}

struct Left {
    jobs: Vec<Job>,
    logs: PathBuf,
}

impl Runner for Slurm {
    fn keep_in(&mut self, journals: &Path) {
        self.journals = self.work.out.join(journals.file_name().unwrap_or_default());
    }

    fn run(&mut self, jobs: &mut dyn Iterator<Item = Job>, sink: &mut dyn Sink) -> Result<()> {
        loop {
            let room = self.options.batch.map_or(WAVE, |runs| runs.saturating_mul(self.most_tasks));
            let mut wave: Vec<Job> = jobs.take(room.min(WAVE)).collect();
            if wave.is_empty() {
                return Ok(());
            }
            let mut batch = self.options.batch.unwrap_or(BATCH);
            for retries_left in (0..=self.options.retries).rev() {
                batch = batch.max(wave.len().div_ceil(self.most_tasks));
                let left = self.run_array(&wave, batch, sink)?;
                wave = left.jobs;
                if sink.must_stop() {
                    return Ok(());
                }
                if wave.is_empty() {
                    break;
                }
                let fate = if retries_left > 0 { "go to Slurm again" } else { "are lost" };
                let logs = left.logs.display();
                sink.remark(&format!("{} runs have no result and {fate}; see {logs}", wave.len()));
                // Smaller batches get past a time limit, and past a run that kills its task.
                batch = batch.div_ceil(4);
            }
            for Job { subject, order, spec, .. } in wave {
                let bench = self.work.subjects[subject].label.clone();
                sink.take(Entry { bench, order, spec, lost: true, ..Entry::default() })?;
            }
        }
    }
}

/// A submitted job array. Dropping it cancels it.
struct Array {
    id: String,
    cluster: Option<String>,
    record: PathBuf,
    is_live: bool,
}

impl Array {
    /// From what `sbatch --parsable` printed: `ID` or `ID;CLUSTER`.
    fn named(text: &str, folder: &Path) -> Option<Self> {
        let mut words = text.split(';');
        let id = words.next().filter(|id| id.parse::<u64>().is_ok())?.to_owned();
        let cluster = words.next().map(|name| format!("--clusters={name}"));
        Some(Self { id, cluster, record: folder.join(SUBMITTED), is_live: true })
    }

    /// A column of `squeue` for each task that Slurm still knows.
    fn column(&self, format: &str) -> Result<Vec<String>> {
        let mut squeue =
            tool("squeue", ["--noheader", "--all", "--states=all", "--format", format]);
        match output(squeue.args(&self.cluster).args(["--jobs", &self.id])) {
            Err(error) if error.message().contains("Invalid job id") => Ok(Vec::new()),
            answer => {
                let text = answer?;
                Ok(text.lines().filter(|l| !l.starts_with("CLUSTER:")).map(Into::into).collect())
            }
        }
    }

    fn has_ended(&self) -> Result<bool> {
        Ok(self.column("%t")?.iter().all(|state| ENDED.contains(&state.trim())))
    }

    fn cancel(&self) {
        let _ = output(tool("scancel", ["--quiet"]).args(&self.cluster).arg(&self.id));
    }

    fn forget(mut self) {
        self.is_live = false;
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        if self.is_live {
            self.cancel();
        }
        let _ = fs::remove_file(&self.record);
    }
}

/// Cancels the arrays of a regression that was killed before it could.
pub(super) fn cancel_leftovers(journals: &Path) {
    for folder in fs::read_dir(journals).into_iter().flatten().flatten() {
        let text = fs::read_to_string(folder.path().join(SUBMITTED)).unwrap_or_default();
        let Some(mut array) = Array::named(&text, &folder.path()) else { continue };
        // Job numbers are used again, so it must still be the job that runs our script.
        let name = folder.file_name().to_string_lossy().into_owned();
        array.is_live = array.column("%o").is_ok_and(|all| all.iter().any(|s| s.contains(&name)));
    }
}

/// Sleeps, and says whether to go on.
fn wait(time: Duration, sink: &mut dyn Sink) -> bool {
    let since = Instant::now();
    while !sink.must_stop() {
        if since.elapsed() >= time {
            return true;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    false
}

/// The most tasks in one array, from `scontrol show config`.
fn array_limit(config: &str) -> Option<usize> {
    let setting = |name: &str| {
        let rest = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let limits = [setting("MaxArraySize"), setting("max_array_tasks")];
    limits.into_iter().flatten().min().filter(|&most| most > 0)
}

fn tool<'a>(name: &str, arguments: impl IntoIterator<Item = &'a str>) -> Command {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new(name);
    // Ctrl-C must not end an `sbatch` whose job we would then not know.
    command.args(arguments).process_group(0);
    // These hold a user's own filters, which could hide our job.
    for (variable, _) in std::env::vars_os() {
        if ["SQUEUE_", "SCANCEL_"].iter().any(|s| variable.to_string_lossy().starts_with(s)) {
            command.env_remove(variable);
        }
    }
    command
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| {
        Error::tool(format!("cannot run {name}: {cause}"))
            .help("--slurm needs a machine that can submit jobs")
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::tool(format!("{name} failed: {}", said.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lower_of_the_two_array_limits_holds() {
        let size = "MaxArraySize            = 1001\nMaxJobCount             = 10000\n";
        assert_eq!(super::array_limit(size), Some(1001));
        let both = format!("{size}SchedulerParameters     = max_array_tasks=50,defer\n");
        assert_eq!(super::array_limit(&both), Some(50));
        assert_eq!(super::array_limit("MaxArraySize            = 0\n"), None);
    }
}
