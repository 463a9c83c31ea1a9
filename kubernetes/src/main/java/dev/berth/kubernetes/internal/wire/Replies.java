package dev.berth.kubernetes.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The replies that do not depend on how nodes were offered. */
public final class Replies {
  private Replies() {}

  /** The reply of bind, or of a filter that cannot answer. Empty text means success. */
  public static byte[] error(String text) {
    return Json.write(128, out -> out.writeStringProperty("Error", text));
  }

  /** The reply of prioritize. A node that is left out scores zero. */
  public static byte[] scores(Map<String, Integer> byNode) {
    List<Map<String, Object>> hosts = new ArrayList<>();
    byNode.forEach((node, score) -> hosts.add(new TreeMap<>(Map.of("Host", node, "Score", score))));
    return Json.text(hosts).getBytes(UTF_8);
  }

  /** Answers a request of preempt, of either mode, with no victims on any node. */
  public static byte[] veto(byte[] request) {
    List<RawObject> pod = new ArrayList<>();
    Json.readEnvelope(
        request,
        (key, in) -> {
          if (pod.isEmpty() && key.equals("pod")) {
            pod.add(RawObject.read(request, in, "Pod"));
          }
        });
    if (pod.isEmpty()) {
      throw new BadRequest("the request has no Pod; send kube-scheduler's ExtenderPreemptionArgs");
    }
    return "{\"NodeNameToMetaVictims\":{}}".getBytes(UTF_8);
  }
}
