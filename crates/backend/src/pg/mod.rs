//! State in PostgreSQL: a row for each workspace, under an advisory lock that ends with the connection.

mod connect;
mod database;
mod lock;

use std::sync::Arc;
use std::time::Duration;

use cty::Type;
use lang::schema::Block;
use parking_lot::Mutex;
use state::Document;
use tokio_postgres::types::Type as SqlType;

use self::connect::Parameters;
use self::database::{Database, Parameter, Session, column};
use self::lock::Lock;
use crate::driver::{Driver, Error, Result, Slot};
use crate::heartbeat::Heartbeat;
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::{Seen, Versioned, Written};
use crate::settings::{Settings, optional};

pub(crate) const KIND: Kind = Kind { name: "pg", schema, configure: |settings, _| configure(settings) };

/// How soon a lock that went with its connection is taken again.
const WATCH: Duration = Duration::from_millis(250);

fn schema() -> Block {
    let block = optional(Block::new(), &Type::String, "conn_str schema_name table_name index_name");
    optional(block, &Type::Bool, "skip_schema_creation skip_table_creation skip_index_creation")
}

struct Table {
    database: Database,
    /// Quoted, and qualified by its schema.
    name: String,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let parameters = Parameters::parse(&settings.text_or("conn_str", &["PG_CONN_STR"]).unwrap_or_default(), settings)?;
    let identifier = |setting: &str, usual: &str| {
        let name = settings.text_or(setting, &[&format!("PG_{}", setting.to_uppercase())]);
        format!("\"{}\"", name.as_deref().unwrap_or(usual).replace('"', "\"\""))
    };
    let (schema, index) =
        (identifier("schema_name", "terraform_remote_state"), identifier("index_name", "states_by_name"));
    let table = format!("{schema}.{}", identifier("table_name", "states"));
    let database = Database::connect(parameters)?;
    // Even with IF NOT EXISTS these need privileges, which someone who only uses the table may lack.
    let steps = [
        ("schema", "to_regnamespace", schema.clone(), format!("CREATE SCHEMA IF NOT EXISTS {schema}")),
        (
            "table",
            "to_regclass",
            table.clone(),
            format!(
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint;
                 CREATE TABLE IF NOT EXISTS {table} (
                     id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY,
                     name text UNIQUE,
                     data text)"
            ),
        ),
        (
            "index",
            "to_regclass",
            format!("{schema}.{index}"),
            format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {table} (name)"),
        ),
    ];
    for (what, lookup, object, statements) in steps {
        let setting = format!("skip_{what}_creation");
        let is_skipped = settings.flag(&setting, &[&format!("PG_{}", setting.to_uppercase())])? == Some(true);
        let exists = || {
            database.run(|session| session.ask(&format!("SELECT {lookup}($1) IS NOT NULL"), (&object, SqlType::TEXT)))
        };
        if !is_skipped && !exists()? {
            let created = database.run(|session| session.execute(&statements));
            // Another run may have been making it at the same moment.
            created.or_else(|error| if exists()? { Ok(()) } else { Err(error) })?;
        }
    }
    Ok(Box::new(Arc::new(Table { database, name: table })))
}

impl Driver for Arc<Table> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let sql = format!("SELECT name FROM {} WHERE name IS NOT NULL", self.name);
        let rows = self.database.run(|session| session.query(&sql, &[]))?;
        rows.iter().map(|row| column(row, 0)).collect::<Result<_>>().map(Some)
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let row = Arc::new(Row { table: Arc::clone(self), name: workspace.into(), lock: Mutex::new(None) });
        Ok(Box::new(Workspace { row, seen: Seen::default(), watch: Mutex::new(None) }))
    }
}

struct Row {
    table: Arc<Table>,
    name: String,
    lock: Mutex<Option<Lock>>,
}

impl Row {
    /// Works on a connection that has this run's lock, if it took one.
    fn locked<T>(&self, work: impl Fn(&Session) -> Result<T>) -> Result<T> {
        self.table.database.run(|session| {
            self.lock.lock().as_mut().map(|lock| lock.keep(session, &self.table.name, &self.name)).transpose()?;
            work(session)
        })
    }
}

impl Versioned for Row {
    /// The transaction that last wrote the row, if there is a row.
    type Version = Option<String>;

    fn read(&self) -> Result<(Vec<u8>, Option<String>)> {
        let sql = format!("SELECT coalesce(data, ''), xmin::text FROM {} WHERE name = $1", self.table.name);
        match self.table.database.run(|session| session.query(&sql, &[(&self.name, SqlType::TEXT)]))?.first() {
            Some(row) => Ok((column::<String>(row, 0)?.into_bytes(), column(row, 1)?)),
            None => Ok((Vec::new(), None)),
        }
    }

    fn write(&self, value: &[u8], over: &Option<String>) -> Result<Written<Option<String>>> {
        let (table, data) = (&self.table.name, String::from_utf8_lossy(value));
        let mut parameters: Vec<Parameter<'_>> = vec![(&self.name, SqlType::TEXT), (&data, SqlType::TEXT)];
        let change = match over {
            Some(version) => {
                parameters.push((version, SqlType::TEXT));
                format!("UPDATE {table} SET data = $2 WHERE name = $1 AND xmin::text = $3")
            }
            None => format!("INSERT INTO {table} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING"),
        };
        let version = self.locked(|session| session.value(&format!("{change} RETURNING xmin::text"), &parameters))?;
        Ok(version.map_or(Written::Refused, |version| Written::Stored(Some(version))))
    }
}

struct Workspace {
    row: Arc<Row>,
    seen: Seen<Option<String>>,
    watch: Mutex<Option<Heartbeat>>,
}

impl Slot for Workspace {
    fn location(&self) -> String {
        let Row { table, name, .. } = &*self.row;
        format!("the row {name:?} of {} at {}", table.name, table.database.parameters.describe())
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        self.seen.read(&*self.row).map(Some)
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.seen.replace(&*self.row, &document.to_bytes())
    }

    fn delete(&self) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE name = $1", self.row.table.name);
        self.row.locked(|session| session.query(&sql, &[(&self.row.name, SqlType::TEXT)])).map(drop)
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        let row = Arc::clone(&self.row);
        let lock = row.table.database.run(|session| Lock::take(session, &row.table.name, &row.name))?;
        *row.lock.lock() = Some(lock);
        let watch = move || {
            let is_lost = row.lock.lock().as_ref().is_some_and(Lock::is_lost);
            if is_lost { row.locked(|_| Ok(())) } else { Ok(()) }
        };
        *self.watch.lock() = Some(Heartbeat::start(WATCH, watch)?);
        Ok(Some(info.id))
    }

    fn lock_ends_with_run(&self) -> bool {
        true
    }

    fn unlock(&self, _: &str) -> Result<()> {
        self.watch.lock().take();
        let lock = self.row.lock.lock().take().ok_or_else(|| {
            Error::Failed("A pg lock ends with its connection, and in no other way. End the run that has it.".into())
        })?;
        lock.release()
    }
}
