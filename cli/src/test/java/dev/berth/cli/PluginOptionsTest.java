package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginOptionsTest {
  @TempDir static Path folder;
  private static PluginJars jars;

  @BeforeAll
  static void compile() throws IOException, URISyntaxException {
    jars = PluginJars.compile(folder);
  }

  private static RunResult run(String policy, String... options) throws IOException {
    String scenario =
        """
        policy: %s
        nodes: [name: a, name: b, name: c]
        steps:
          - submit: {name: first}
          - policy: {filters: [{name: avoid, args: {node: b}}], scores: [PreferB]}
          - submit: {name: second}
        """;
    return RunResult.of(
        Files.writeString(folder.resolve("s.yaml"), scenario.formatted(policy)), options);
  }

  private static String refusal(String policy, String... options) throws IOException {
    RunResult result = run(policy, options);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1);
    return result.err();
  }

  @Test
  void run_usesThePluginsOfSeveralJars_inEveryPolicy() throws IOException {
    String score = "--plugins=" + jars.jar("Score=PreferB");
    String filter = "--plugins=" + jars.jar("Filter=Avoid");
    assertThat(
            run("{scores: [{name: PreferB, weight: 2}]}", score, filter, score, "--json").summary())
        .containsExactly("first running b", "", "second running a");
    assertThat(run("{filters: [avoid]}", score, filter, "--explain").out())
        .contains("refused by avoid");
  }

  @Test
  void fitAndAudit_takePlugins() throws IOException {
    DumpFiles files = new DumpFiles(folder);
    String dump = DumpFiles.list(DumpFiles.node("a", 8), DumpFiles.node("b", 8));
    String jar = "--plugins=" + jars.jar("Filter=Avoid");
    String policy = "--policy=" + files.write("p.yaml", "filters: [avoid]");
    assertThat(files.fit(dump, DumpFiles.pod("p", "", "", "cpu: 1"), jar, policy).out())
        .contains("p on b");
    assertThat(files.audit(dump, jar, policy).status()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Other=PreferB     | has no plugin; list each class on a line of META-INF/services/dev.berth.core.plugin.Score
          Score=            | has no plugin in META-INF/services/dev.berth.core.plugin.Score
          Score=Clash       | is named "packing", and so is a stock score; give it another name
          Score=Misspelt    | acme.My$Misspelt not found; give the full name of a public Score
          Filter=PreferB    | give the full name of a public Filter
          Score=NoDefault   | has a public constructor without parameters
          Score=Throws      | acme.My$Throws could not be instantiated: java.lang.IllegalStateException: no licence
          Score=NeedsAbsent | it needs acme.My$Absent; put that in the jar
          """)
  void badJar_isNamedWithTheRemedy(String service, String message) throws IOException {
    String jar = jars.jar(service);
    assertThat(refusal("{}", "--plugins", jar))
        .startsWith("berth: " + jar + ": ")
        .contains(message);
  }

  @Test
  void whatIsNotAJar_isRefused() throws IOException {
    assertThat(refusal("{}", "--plugins=" + folder.resolve("x.jar")))
        .contains("x.jar: no such file");
    assertThat(refusal("{}", "--plugins=" + folder)).contains("name the jar itself");
    assertThat(refusal("{}", "--plugins=" + folder.resolve("My.java"))).contains("as a jar");
  }

  @Test
  void clashBetweenJars_namesBoth() throws IOException {
    String one = jars.jar("Filter=Avoid");
    String other = jars.jar("Filter=Avoid");
    assertThat(refusal("{}", "--plugins", one, "--plugins", other)).contains(one, other, "avoid");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {filters: [spot]}                            | filters[0].name: unknown filter "spot"; if it is your own, give its jar with --plugins. Known: avoid
          {scores: [preferB]}                          | did you mean "PreferB"? Known: packing,
          {filters: [{name: avoid, args: {nod: b}}]}   | filters[0]: filter "avoid" has no argument "nod"; did you mean "node"?
          {filters: [{name: avoid, args: {node: ""}}]} | filters[0]: filter "avoid": node is empty; name one
          {scores: [{name: PreferB, args: {x: 1}}]}    | score "PreferB" has no argument "x"
          {scores: [{name: packing, args: {x: 1}}]}    | unknown key "args"
          """)
  void badEntry_isNamedWithTheRemedy(String policy, String message) throws IOException {
    assertThat(refusal(policy, "--plugins", jars.jar("Score=PreferB", "Filter=Avoid")))
        .contains("s.yaml:1: policy.", message);
  }
}
