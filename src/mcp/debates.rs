//! The debates that one server has started. Each goes on between the calls that wait for it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::engine::{self, DebateSpec, Handle};
use crate::limits::{AGENTS_DEBATES_AT_ONCE, TOOL_CALL_TIME};
use crate::problem::{Problem, Result};
use crate::record::{Event, Record};
use crate::{protocol, report};

#[derive(Default)]
pub struct Debates {
    started: Mutex<Vec<watch::Receiver<DebateNews>>>,
    /// Dropping this ends each debate, and waits until its processes are gone.
    followers: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct DebateNews {
    id: String,
    /// The latest line of progress.
    latest: String,
    answer: Option<Result<String>>,
}

impl Debates {
    /// Starts a debate, and waits for it as [`Self::wait`] does.
    pub async fn hold(&self, spec: DebateSpec) -> Result<String> {
        let (sender, news) = watch::channel(DebateNews::default());
        {
            let mut started = self.started();
            let unfinished = started.iter().map(|news| news.borrow()).filter(|news| news.answer.is_none());
            let ids: Vec<_> = unfinished.map(|news| news.id.clone()).collect();
            if ids.len() >= AGENTS_DEBATES_AT_ONCE {
                return Err(Problem::new(format!("{} debates are under way already", ids.len()))
                    .hint(format!("first `wait` for one of {}", ids.join(", "))));
            }
            started.push(news.clone());
        }
        self.followers.lock().unwrap_or_else(PoisonError::into_inner).spawn(async move {
            let answer = follow(spec, &sender).await;
            sender.send_modify(|news| news.answer = Some(answer));
        });
        answer_in_time(news).await
    }

    /// The verdict, or how far the debate has come.
    pub async fn wait(&self, id: &str) -> Result<String> {
        let found = self.started().iter().find(|news| news.borrow().id == id.trim()).cloned();
        let unknown = || {
            Problem::new("this server has started no debate with that id")
                .hint("start one with `review`, `debate` or `try`; `rdebate log` lists earlier ones")
        };
        answer_in_time(found.ok_or_else(unknown)?).await
    }

    fn started(&self) -> MutexGuard<'_, Vec<watch::Receiver<DebateNews>>> {
        self.started.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn answer_in_time(mut news: watch::Receiver<DebateNews>) -> Result<String> {
    _ = timeout(TOOL_CALL_TIME, news.wait_for(|news| news.answer.is_some())).await;
    let DebateNews { id, latest, answer } = &*news.borrow();
    answer.clone().unwrap_or_else(|| {
        Ok(format!(
            "running: there is no verdict yet. Call `wait` with the id {id}\n\
             Latest: {latest}\nThe user can follow it with: rdebate watch {id}"
        ))
    })
}

async fn follow(spec: DebateSpec, news: &watch::Sender<DebateNews>) -> Result<String> {
    let (history, test_command) = (spec.history.clone(), spec.test_command.clone());
    let Handle { mut events, commands, thread } = engine::start(spec, protocol::named)?;
    let mut commands = Some(commands);
    let mut record = Record::default();
    while let Some(event) = events.recv().await {
        record.apply(&event);
        commands.take_if(|_| matches!(event, Event::Concluded(_)));
        let line = report::progress(&event, &record);
        if line.is_some() || matches!(event, Event::Began { .. }) {
            news.send_replace(DebateNews {
                id: record.id.clone(),
                latest: line.unwrap_or_default(),
                answer: None,
            });
        }
    }
    thread.join().await?;
    history.storage().share_equal_files();
    // The record has patches and tests as they are, with any key that the code around them holds.
    Ok(history.secrets(&test_command)?.mask(&report::for_agent(&record)))
}
