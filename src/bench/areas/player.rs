//! The `play` key of a test: stimulus files and generator configurations, played onto buses.

use std::path::Path;

use super::Area;
use crate::amba::PortLauncher;
use crate::base::{Context, Error, Result};
use crate::bench::{Assembly, BenchFile, Target, TestConfig};
use crate::stimulus::Stimulus;
use crate::vip::{ChannelLauncher, Interface, Launcher, Pace, Side};

pub(super) const AREA: Area = Area { tests: |_, _| Ok(Vec::new()), assemble };

/// The cycles that a run allows for each vector before it counts as overlong.
const CYCLES_PER_VECTOR: u64 = 4096;

impl BenchFile {
    /// Adds the test called `play`, if `target` names files to play.
    pub(in crate::bench) fn play_only(&mut self, target: &Target) -> Result<()> {
        let mut sources = self.interface.iter().filter(|(_, bus)| bus.role.side() == Side::Source);
        let only = sources.next().filter(|_| sources.next().is_none()).map(|(name, _)| name);
        let only = match self.switch.as_ref().map(|switch| &switch.ingress[..]) {
            Some([all_ports]) => Some(all_ports),
            _ => only,
        };
        let mut test = TestConfig::default();
        for (name, path) in &target.play {
            let name = Some(name).filter(|name| !name.is_empty()).or(only).ok_or_else(|| {
                Error::input(format!("it is not clear where to play {}", path.display()))
                    .suggest("", self.interface.keys())
                    .append(": write `--play INTERFACE=FILE`")
            })?;
            test.play.insert(name.clone(), path.clone());
        }
        if !test.play.is_empty() {
            test.about = Some("plays the stimulus given on the command line".into());
            self.test.insert(Target::PLAY_TEST.into(), test);
        }
        Ok(())
    }
}

impl Assembly<'_> {
    /// Whether this test plays a stimulus onto `interface`, or onto one of its channels.
    pub(super) fn is_played(&self, interface: &Interface) -> bool {
        self.test.config.play.keys().any(|name| name.split('.').next() == Some(&interface.name))
    }
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    let (test, mut endings) = (assembly.test, Vec::new());
    for (name, path) in &test.config.play {
        if assembly.takes_captures(name) {
            continue;
        }
        let place = format!("test.{}.play.{name}", test.name);
        let path = assembly.bench.source.folder().join(path);
        let (stimulus, launcher) = prepare(assembly, name, &path).key(place)?;
        let env = &mut assembly.env;
        // A response that the bench is slow to take would count as the design's hold-up.
        let interface = name.split('.').next();
        for channel in env.channels() {
            if env[channel].name().split('.').next() == interface {
                env[channel].set_pace(Pace::Full);
            }
        }
        let length = stimulus.count().saturating_mul(CYCLES_PER_VECTOR);
        let overtime = &mut env.limits().overtime;
        *overtime = overtime.saturating_add(length).saturating_add(stimulus.last_launch());
        endings.push(env.play(name, &stimulus, launcher, test.config.max_hold)?);
    }
    if !endings.is_empty() {
        let run = assembly.env.run().clone();
        assembly.env.run().spawn(async move {
            for ending in endings {
                ending.await;
            }
            run.stop_generating();
            Ok(())
        });
    }
    Ok(())
}

fn prepare(
    assembly: &mut Assembly,
    name: &str,
    path: &Path,
) -> Result<(Stimulus, Box<dyn Launcher>)> {
    let seed = Some(assembly.env.run().choices().seed());
    if let Some(port) = assembly.port(name) {
        let stimulus = Stimulus::open(path, seed, Some(&PortLauncher::layout(&port)?))?;
        let launcher = PortLauncher::new(port, stimulus.layout())?;
        return Ok((stimulus, Box::new(launcher)));
    }
    let (env, channel) = (&assembly.env, assembly.env.channel(name)?);
    let stimulus = Stimulus::open(path, seed, Some(&ChannelLauncher::layout(env, channel)?))?;
    let launcher = ChannelLauncher::new(env, channel, stimulus.layout())?;
    Ok((stimulus, Box::new(launcher)))
}
