package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What {@code berth run} printed and returned. */
record RunResult(int status, String out, String err) {
  static RunResult of(Path scenario, String... options) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] args =
        Stream.concat(Stream.of("run", scenario.toString()), Stream.of(options))
            .toArray(String[]::new);
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), args);
    return new RunResult(status, out.toString(), err.toString());
  }

  JsonNode steps() {
    assertThat(err).isEmpty();
    assertThat(status).isZero();
    return JsonMapper.shared().readTree(out).get("steps");
  }

  /** Like {@link #summary}, with only each job's state and first reason, and the evicted pods. */
  List<String> states() {
    List<String> lines = new ArrayList<>();
    for (JsonNode step : steps()) {
      List<String> parts = new ArrayList<>();
      for (Map.Entry<String, JsonNode> entry : step.get("jobs").properties()) {
        JsonNode job = entry.getValue();
        parts.add(
            entry.getKey()
                + " "
                + job.get("state").asString()
                + (job.get("guaranteed").asBoolean() ? " guaranteed" : "")
                + (job.get("reasons").isEmpty() ? "" : " " + job.at("/reasons/0/code").asString()));
      }
      step.get("evicted")
          .valueStream()
          .map(pod -> "-" + pod.asString())
          .sorted()
          .forEach(parts::add);
      lines.add(String.join("; ", parts));
    }
    return lines;
  }

  /** One line for each step, such as {@code a running n [0]; b waiting TAINT}. */
  List<String> summary() {
    List<String> lines = new ArrayList<>();
    for (JsonNode step : steps()) {
      List<String> jobs = new ArrayList<>();
      for (Map.Entry<String, JsonNode> job : step.get("jobs").properties()) {
        List<String> words =
            new ArrayList<>(List.of(job.getKey(), job.getValue().get("state").asString()));
        for (JsonNode pod : job.getValue().get("pods")) {
          words.add(
              pod.get("node").asString()
                  + (pod.get("gpus").isEmpty() ? "" : " " + pod.get("gpus")));
        }
        job.getValue().get("reasons").forEach(reason -> words.add(reason.get("code").asString()));
        jobs.add(String.join(" ", words));
      }
      lines.add(String.join("; ", jobs));
    }
    return lines;
  }
}
