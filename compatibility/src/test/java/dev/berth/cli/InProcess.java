package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of the command. It is in this package since {@code Main.main} would exit. */
public record InProcess(int status, String out, String err) {
  public static InProcess berth(Object... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] words = Stream.of(args).map(String::valueOf).toArray(String[]::new);
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), words);
    return new InProcess(status, out.toString(), err.toString());
  }

  public JsonNode json() {
    assertThat(status).as(err).isLessThan(2);
    return JsonMapper.shared().readTree(out);
  }
}
