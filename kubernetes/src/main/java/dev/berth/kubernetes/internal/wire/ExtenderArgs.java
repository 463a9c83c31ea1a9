package dev.berth.kubernetes.internal.wire;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** The request of filter and prioritize: a pod, and nodes by name or in full. */
public final class ExtenderArgs {
  private static final int MAX_NODES = 100_000;
  private static final int MAX_NAME = 253;

  private final List<String> names = new ArrayList<>();
  private @Nullable RawObject pod;

  /** In the order of {@link #names}. Null if nodes came by name. */
  private @Nullable List<RawObject> nodes;

  private ExtenderArgs() {}

  public static ExtenderArgs read(byte[] body) {
    ExtenderArgs args = new ExtenderArgs();
    Json.readEnvelope(
        body,
        (key, in) -> {
          switch (key) {
            case "pod" -> args.pod = RawObject.read(body, in, "Pod");
            case "nodenames" -> args.readNames(in);
            case "nodes" -> args.readNodes(body, in);
            default -> {}
          }
        });
    if (args.pod == null) {
      throw new BadRequest("the request has no Pod; send kube-scheduler's ExtenderArgs");
    }
    if (args.nodes != null && args.nodes.size() != args.names.size()) {
      throw new BadRequest("the request has both Nodes and NodeNames; send one of them");
    }
    return args;
  }

  private void readNames(JsonParser in) {
    String problem = "NodeNames must be a list of strings";
    Json.expect(in, JsonToken.START_ARRAY, problem);
    while (in.nextToken() != JsonToken.END_ARRAY) {
      names.add(checkName(Json.string(in, problem)));
      checkCount(names);
    }
  }

  private void readNodes(byte[] body, JsonParser list) {
    List<RawObject> items = new ArrayList<>();
    Json.readFields(
        list,
        "Nodes",
        (key, in) -> {
          if (key.equals("items")) {
            Json.expect(in, JsonToken.START_ARRAY, "Nodes.items must be a list");
            while (in.nextToken() != JsonToken.END_ARRAY) {
              items.add(RawObject.read(body, in, "an item of Nodes"));
              checkCount(items);
            }
          }
        });
    items.forEach(node -> names.add(checkName(node.name())));
    checkCount(names);
    nodes = items;
  }

  private static String checkName(String node) {
    if (node.length() > MAX_NAME) {
      throw new BadRequest("a node's name is too long; the limit is " + MAX_NAME + " characters");
    }
    return node;
  }

  private static void checkCount(List<?> nodes) {
    if (nodes.size() > MAX_NODES) {
      throw new BadRequest(413, "the request offers too many nodes; the limit is " + MAX_NODES);
    }
  }

  public RawObject pod() {
    return requireNonNull(pod);
  }

  public List<String> names() {
    return Collections.unmodifiableList(names);
  }

  /**
   * Passes one of the offered nodes. The rest get no reason, because kube-scheduler would not show
   * it.
   */
  public byte[] pass(String node) {
    return Json.write(256, out -> writePassed(out, List.of(names.indexOf(node))));
  }

  /** Refuses every node for one reason. */
  public byte[] refuse(String message) {
    return judge(node -> message);
  }

  /**
   * Passes the nodes for which there is no message. The others are called unresolvable, because
   * kube-scheduler retries in a loop when its own preemption looks at them.
   */
  public byte[] judge(Function<String, @Nullable String> messages) {
    return Json.write(
        256 + 64 * names.size(),
        out -> {
          List<Integer> passed = new ArrayList<>();
          Map<String, SerializableString> encoded = new HashMap<>();
          out.writeObjectPropertyStart("FailedAndUnresolvableNodes");
          for (int i = 0; i < names.size(); i++) {
            String message = messages.apply(names.get(i));
            if (message == null) {
              passed.add(i);
            } else {
              out.writeName(names.get(i));
              out.writeString(encoded.computeIfAbsent(message, SerializedString::new));
            }
          }
          out.writeEndObject();
          writePassed(out, passed);
        });
  }

  private void writePassed(JsonGenerator out, List<Integer> positions) {
    List<RawObject> whole = nodes;
    if (whole == null) {
      out.writeArrayPropertyStart("NodeNames");
      positions.forEach(position -> out.writeString(names.get(position)));
      out.writeEndArray();
    } else {
      // kube-scheduler scores the objects that come back, so they go back whole.
      out.writeObjectPropertyStart("Nodes");
      out.writeArrayPropertyStart("items");
      positions.forEach(position -> out.writeRawValue(whole.get(position).json()));
      out.writeEndArray();
      out.writeEndObject();
    }
  }
}
