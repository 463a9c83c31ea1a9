package dev.berth.examples.service;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The clients' jobs and the scheduler's state, in one SQLite file. Not thread-safe. */
final class Database implements AutoCloseable {
  /** A job goes by its row's id, so a user's text never becomes the name of a file. */
  record Job(String id, int priority, int pods, int cards, int retries, boolean cancelled) {}

  private interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  // The checks refuse a bad job to its client's face, so that the service never meets one.
  private static final String SCHEMA =
      """
      PRAGMA busy_timeout = 60000;
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      CREATE TABLE IF NOT EXISTS jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        priority INTEGER NOT NULL DEFAULT 0 CHECK (priority BETWEEN -1000000 AND 1000000),
        pods INTEGER NOT NULL DEFAULT 1 CHECK (pods BETWEEN 1 AND 1000),
        cards INTEGER NOT NULL DEFAULT 1 CHECK (cards BETWEEN 0 AND 64),
        command TEXT NOT NULL CHECK (json_array_length(command) > 0),
        retries INTEGER NOT NULL DEFAULT 0 CHECK (retries BETWEEN 0 AND 1000),
        cancelled INTEGER NOT NULL DEFAULT 0,
        result TEXT,
        reason TEXT) STRICT;
      CREATE TRIGGER IF NOT EXISTS words BEFORE INSERT ON jobs
        WHEN EXISTS (SELECT 1 FROM json_each(NEW.command) WHERE type <> 'text')
        BEGIN SELECT RAISE(ABORT, 'command has an item that is not a string; quote it'); END;
      CREATE INDEX IF NOT EXISTS unfinished ON jobs (id) WHERE result IS NULL;
      CREATE TABLE IF NOT EXISTS events (time TEXT, job INTEGER, message TEXT) STRICT;
      CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, entry TEXT NOT NULL) STRICT;
      """;

  private final Connection connection;

  Database(Path file) throws SQLException {
    connection = DriverManager.getConnection("jdbc:sqlite:" + file.toUri());
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(SCHEMA);
    }
  }

  List<Job> unfinished() throws SQLException {
    return query(
        "SELECT * FROM jobs WHERE result IS NULL ORDER BY id",
        row ->
            new Job(
                row.getString("id"),
                row.getInt("priority"),
                row.getInt("pods"),
                row.getInt("cards"),
                row.getInt("retries"),
                row.getBoolean("cancelled")));
  }

  List<String> command(String job) throws SQLException {
    return query(
        "SELECT value FROM json_each((SELECT command FROM jobs WHERE id = ?)) ORDER BY key",
        row -> row.getString(1),
        job);
  }

  void finish(String job, String result, String reason) throws SQLException {
    update("UPDATE jobs SET result = ?, reason = ? WHERE id = ?", result, reason, job);
  }

  void log(String job, String message) {
    try {
      update("INSERT INTO events VALUES (datetime(), ?, ?)", job, message);
    } catch (SQLException e) {
      throw new IllegalStateException("could not log for job " + job + ": " + message, e);
    }
  }

  List<String> entries() throws SQLException {
    return query("SELECT entry FROM state", row -> row.getString(1));
  }

  /** Changes the scheduler's state, wholly or not at all. */
  void write(Map<String, String> puts, Set<String> deletes) throws SQLException {
    update("BEGIN IMMEDIATE");
    try {
      for (String key : deletes) {
        update("DELETE FROM state WHERE key = ?", key);
      }
      for (Map.Entry<String, String> put : puts.entrySet()) {
        update("REPLACE INTO state VALUES (?, ?)", put.getKey(), put.getValue());
      }
      update("COMMIT");
    } catch (SQLException e) {
      try {
        update("ROLLBACK");
      } catch (SQLException alreadyRolledBack) {
        e.addSuppressed(alreadyRolledBack);
      }
      throw e;
    }
  }

  private void update(String sql, String... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values)) {
      statement.executeUpdate();
    }
  }

  private <T> List<T> query(String sql, RowReader<T> reader, String... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values);
        ResultSet rows = statement.executeQuery()) {
      List<T> found = new ArrayList<>();
      while (rows.next()) {
        found.add(reader.read(rows));
      }
      return found;
    }
  }

  private PreparedStatement prepare(String sql, String... values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setString(i + 1, values[i]);
    }
    return statement;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
