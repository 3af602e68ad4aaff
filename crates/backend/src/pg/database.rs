//! The connection to PostgreSQL, which is made again when it is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use backon::BlockingRetryable;
use net::{Retries, block_on};
use parking_lot::Mutex;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Row};

use super::connect::Parameters;
use crate::driver::{Error, Result};

pub(super) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(super) struct Database {
    pub parameters: Parameters,
    session: Mutex<Arc<Session>>,
}

/// One connection. Its locks end with it.
pub(super) struct Session {
    client: Client,
    has_failed: AtomicBool,
}

impl Database {
    pub(super) fn connect(parameters: Parameters) -> Result<Self> {
        let session =
            Session::start(&parameters).map_err(|error| error.diagnostic("Failed to connect to PostgreSQL"))?;
        Ok(Self { parameters, session: Mutex::new(session) })
    }

    /// Does the work again on a new connection if it fails for the loss of one.
    pub(super) fn run<T>(&self, work: impl Fn(&Arc<Session>) -> Result<T>) -> Result<T> {
        let attempt = || {
            let session = self.session()?;
            match work(&session) {
                Err(error) if session.is_lost() => Err(error),
                outcome => Ok(outcome),
            }
        };
        let again = |error: &Error, _| tracing::debug!("connecting to PostgreSQL again: {error}");
        attempt.retry(Retries::default()).notify(again).call()?
    }

    fn session(&self) -> Result<Arc<Session>> {
        let mut session = self.session.lock();
        if session.is_lost() {
            *session = Session::start(&self.parameters)?;
        }
        Ok(Arc::clone(&session))
    }
}

impl Session {
    fn start(parameters: &Parameters) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { client: parameters.clone().connect()?, has_failed: false.into() }))
    }

    pub(super) fn is_lost(&self) -> bool {
        self.client.is_closed() || self.has_failed.load(Ordering::Relaxed)
    }

    pub(super) fn execute(&self, statements: &str) -> Result<()> {
        block_on(async { self.client.batch_execute(statements).await.map_err(|error| self.failed(&error)) })
    }

    /// Prepares no statement, so that it works through a connection pooler.
    pub(super) fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        block_on(async { self.client.query_typed(sql, parameters).await.map_err(|error| self.failed(&error)) })
    }

    /// The first column of the first row, if there is a row.
    pub(super) fn value<T: FromSqlOwned>(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Option<T>> {
        self.query(sql, parameters)?.first().map(|row| column(row, 0)).transpose()
    }

    pub(super) fn ask(&self, sql: &str, parameter: Parameter<'_>) -> Result<bool> {
        Ok(self.value(sql, &[parameter])? == Some(true))
    }

    fn failed(&self, error: &tokio_postgres::Error) -> Error {
        // After a failover, the old server may stay on as a replica.
        let is_lost = error.as_db_error().is_none_or(|error| {
            error.parsed_severity() == Some(Severity::Fatal) || *error.code() == SqlState::READ_ONLY_SQL_TRANSACTION
        });
        self.has_failed.fetch_or(is_lost, Ordering::Relaxed);
        // The detail of a server's error can quote a whole row.
        match error.as_db_error() {
            Some(error) if *error.code() == SqlState::INSUFFICIENT_PRIVILEGE => {
                Error::Refused(format!("PostgreSQL: {}", error.message()))
            }
            Some(error) => Error::Failed(format!("PostgreSQL: {}", error.message())),
            None => Error::caused("PostgreSQL", error),
        }
    }
}

pub(super) fn column<T: FromSqlOwned>(row: &Row, index: usize) -> Result<T> {
    row.try_get(index).map_err(|error| Error::caused("PostgreSQL", &error))
}
