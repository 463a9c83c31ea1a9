package dev.berth.examples.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobServiceTest {
  private static final Path SOURCES = Path.of("src/main/java/dev/berth/examples/service");

  @Test
  void berthsPart_isUnderSixtyLines() throws IOException {
    String code = Files.readString(SOURCES.resolve("JobService.java"));

    assertThat(code.replaceAll("(?s)/\\*.*?\\*/", "").lines().map(String::strip))
        .filteredOn(line -> !line.isEmpty() && !line.matches("(import |//).*"))
        .hasSizeLessThan(60);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Database", "Main", "Processes"})
  void otherFiles_doNotUseBerth(String name) {
    assertThat(SOURCES.resolve(name + ".java"))
        .content()
        .doesNotContainPattern("dev\\.berth\\.(?!examples\\.service)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0, 1, '[\"true\"]'",
        "1.5, 1, '[\"true\"]'",
        "1, 65, '[\"true\"]'",
        "1, 1, '[]'",
        "1, 1, '[null]'",
        "1, 1, 'echo hello'"
      })
  void badJob_isRefusedToTheClient(String values, @TempDir Path home) throws SQLException {
    Path file = home.resolve("jobs.db");
    try (Database database = new Database(file);
        Connection client = DriverManager.getConnection("jdbc:sqlite:" + file);
        Statement statement = client.createStatement()) {
      String insert = "INSERT INTO jobs (pods, cards, command, name) VALUES (%s, '%s')";
      statement.execute(String.format(insert, "1, 1, '[\"true\"]'", "good"));

      assertThatThrownBy(() -> statement.execute(String.format(insert, values, "bad")))
          .isInstanceOf(SQLException.class);
      assertThat(database.unfinished()).hasSize(1);
    }
  }
}
