package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Writes dumps and manifests, and runs the commands on them. */
record DumpFiles(Path folder) {
  /** What a command printed and returned. */
  record Result(int status, String out, String err) {
    JsonNode json() {
      assertThat(err).isEmpty();
      return JsonMapper.shared().readTree(out);
    }

    List<String> texts(String pointer) {
      return json().at(pointer).valueStream().map(JsonNode::asString).toList();
    }
  }

  static String node(String name, int gpus) {
    return "{kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: %d}}}"
        .formatted(name, gpus);
  }

  /** The metadata and spec are further keys, each followed by a comma. */
  static String pod(String name, String metadata, String spec, String limits) {
    return "{kind: Pod, metadata: {%s name: %s}, spec: {%s containers: [{resources: {limits: {%s}}}]}}"
        .formatted(metadata, name, spec, limits);
  }

  /** A workload named train. */
  static String workload(
      String kind, String count, String annotations, String spec, String limits) {
    return """
        kind: %s
        metadata: {name: train}
        spec:
          %s
          template:
            metadata: {annotations: {%s}}
            spec: {%s containers: [{name: main, resources: {limits: {%s}}}]}
        """
        .formatted(kind, count, annotations, spec, limits);
  }

  static String list(String... items) {
    return "apiVersion: v1\nitems:\n- " + String.join("\n- ", items) + "\nkind: List\n";
  }

  String write(String name, String text) {
    try {
      return Files.writeString(folder.resolve(name), text).toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Result fit(String dump, String manifest, String... options) {
    return run(
        List.of("fit", "--cluster", write("dump.yaml", dump), write("job.yaml", manifest)),
        options);
  }

  Result audit(String dump, String... options) {
    return run(List.of("audit", "--cluster", write("dump.yaml", dump)), options);
  }

  static Result run(List<String> command, String... options) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] args = Stream.concat(command.stream(), Stream.of(options)).toArray(String[]::new);
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), args);
    return new Result(status, out.toString(), err.toString());
  }
}
