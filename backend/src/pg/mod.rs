//! State in PostgreSQL: a row for each workspace, under an advisory lock that ends with the connection.

mod connect;

use std::sync::Arc;

use cty::Type;
use lang::schema::Block;
use parking_lot::Mutex;
use state::Document;
use tokio_postgres::types::{ToSql, Type as SqlType};
use tokio_postgres::{Client, Row};

use self::connect::Parameters;
use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::settings::{Settings, optional};
use crate::web::block_on;

pub(crate) const KIND: Kind = Kind { name: "pg", schema, configure };

/// Stands for every workspace that has no row yet.
const CREATION_LOCK: i64 = -1;

fn schema() -> Block {
    let block = optional(Block::new(), &Type::String, "conn_str schema_name");
    optional(block, &Type::Bool, "skip_schema_creation skip_table_creation skip_index_creation")
}

struct Database {
    client: Client,
    server: String,
    /// Quoted, and qualified by its schema.
    table: String,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let parameters = Parameters::parse(&settings.text_or("conn_str", &["PG_CONN_STR"]).unwrap_or_default())?;
    let name = settings.text_or("schema_name", &["PG_SCHEMA_NAME"]).unwrap_or_else(|| "terraform_remote_state".into());
    let schema = format!("\"{}\"", name.replace('"', "\"\""));
    let table = format!("{schema}.states");
    let database = Database { server: parameters.describe(), client: parameters.connect()?, table };
    // Even with IF NOT EXISTS these need privileges, which someone who only uses the table may lack.
    let steps = [
        ("schema", "to_regnamespace", schema.clone(), format!("CREATE SCHEMA IF NOT EXISTS {schema}")),
        (
            "table",
            "to_regclass",
            database.table.clone(),
            format!(
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint;
                 CREATE TABLE IF NOT EXISTS {schema}.states (
                     id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY,
                     name text UNIQUE,
                     data text)"
            ),
        ),
        (
            "index",
            "to_regclass",
            format!("{schema}.states_by_name"),
            format!("CREATE UNIQUE INDEX IF NOT EXISTS states_by_name ON {schema}.states (name)"),
        ),
    ];
    for (what, lookup, object, statements) in steps {
        let setting = format!("skip_{what}_creation");
        let is_skipped = settings.flag(&setting, &[&format!("PG_{}", setting.to_uppercase())])? == Some(true);
        let exists = || database.ask(&format!("SELECT {lookup}($1) IS NOT NULL"), (&object, SqlType::TEXT));
        if !is_skipped && !exists()? {
            let created = block_on(async { database.client.batch_execute(&statements).await.map_err(failed) });
            // Another run may have been making it at the same moment.
            created.or_else(|error| if exists()? { Ok(()) } else { Err(error) })?;
        }
    }
    Ok(Box::new(Arc::new(database)))
}

type Parameter<'a> = (&'a (dyn ToSql + Sync), SqlType);

fn failed(error: tokio_postgres::Error) -> Error {
    // The detail of a server's error can quote a whole row.
    match error.as_db_error() {
        Some(error) => Error::Failed(format!("PostgreSQL: {}", error.message())),
        None => Error::caused("PostgreSQL", &error),
    }
}

impl Database {
    /// Prepares no statement, so that it works through a connection pooler.
    fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        block_on(async { self.client.query_typed(sql, parameters).await.map_err(failed) })
    }

    fn ask(&self, sql: &str, parameter: Parameter<'_>) -> Result<bool> {
        self.query(sql, &[parameter])?.first().map_or(Ok(false), |row| row.try_get(0).map_err(failed))
    }

    fn try_lock(&self, key: i64) -> Result<bool> {
        self.ask("SELECT pg_try_advisory_lock($1)", (&key, SqlType::INT8))
    }

    fn unlock(&self, key: i64) -> Result<()> {
        self.ask("SELECT pg_advisory_unlock($1)", (&key, SqlType::INT8)).map(drop)
    }
}

impl Driver for Arc<Database> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let rows = self.query(&format!("SELECT name FROM {} WHERE name IS NOT NULL", self.table), &[])?;
        rows.iter().map(|row| row.try_get(0).map_err(failed)).collect::<Result<_>>().map(Some)
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        Ok(Box::new(Workspace { database: Arc::clone(self), name: workspace.into(), held: Mutex::new(None) }))
    }
}

struct Workspace {
    database: Arc<Database>,
    name: String,
    held: Mutex<Option<i64>>,
}

impl Workspace {
    fn row(&self, action: &str) -> Result<Option<Row>> {
        let sql = format!("{action} FROM {} WHERE name = $1", self.database.table);
        Ok(self.database.query(&sql, &[(&self.name, SqlType::TEXT)])?.pop())
    }
}

impl Slot for Workspace {
    fn location(&self) -> String {
        format!("the row {:?} of {} at {}", self.name, self.database.table, self.database.server)
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let data =
            self.row("SELECT data")?.map(|row| row.try_get::<_, Option<String>>(0)).transpose().map_err(failed)?;
        Ok(data.flatten().map(String::into_bytes))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        let document = &document.to_bytes();
        let table = &self.database.table;
        let sql =
            format!("INSERT INTO {table} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2");
        let data = String::from_utf8_lossy(document);
        self.database.query(&sql, &[(&self.name, SqlType::TEXT), (&data, SqlType::TEXT)]).map(drop)
    }

    fn delete(&self) -> Result<()> {
        self.row("DELETE").map(drop)
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        let database = &self.database;
        // Others take the creation lock for a moment on the way to their own, so one refusal means little.
        let mut tries = (0..10).map(|attempt| {
            std::thread::sleep(std::time::Duration::from_millis(5 * attempt));
            database.try_lock(CREATION_LOCK)
        });
        if !tries.find(|outcome| !matches!(outcome, Ok(false))).unwrap_or(Ok(false))? {
            return Err(Error::held("Another connection is creating a workspace's first state", None));
        }
        let key = self.row("SELECT id::bigint")?.map_or(Ok(CREATION_LOCK), |row| row.try_get(0)).map_err(failed)?;
        if key != CREATION_LOCK {
            let is_locked = database.try_lock(key)?;
            database.unlock(CREATION_LOCK)?;
            if !is_locked {
                return Err(Error::held(format!("Another connection has locked the workspace {:?}", self.name), None));
            }
        }
        *self.held.lock() = Some(key);
        Ok(Some(info.id))
    }

    fn lock_ends_with_run(&self) -> bool {
        true
    }

    fn unlock(&self, _: &str) -> Result<()> {
        let key = self.held.lock().take().ok_or_else(|| {
            Error::Failed("A pg lock ends with its connection, and in no other way. End the run that has it.".into())
        })?;
        self.database.unlock(key)
    }
}
