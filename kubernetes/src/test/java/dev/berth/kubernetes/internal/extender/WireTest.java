package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.InputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The exact JSON that kube-scheduler 1.34 sends and accepts, and what it never would. */
class WireTest {
  private static final String POD =
      """
      {"metadata":{"name":"a","namespace":"ml","uid":"uid-a","managedFields":[{"fieldsV1":{"f:spec":{}}}]},
       "spec":{"schedulerName":"berth","containers":[{"name":"é","resources":{"requests":{"nvidia.com/gpu":"%d"}}}]},
       "status":{"phase":"Pending"}}""";
  private static final String SMALL = "{\"metadata\":{\"name\":\"small\"},\"spec\":{}}";
  private static final String BIG =
      "{\"status\":{\"allocatable\":{\"cpu\":\"32\"}},\"metadata\":{\"labels\":{\"name\":\"ü\"},\"name\":\"big\"}}";

  private final Rig rig = withNodes(new Rig(false));

  private static Rig withNodes(Rig rig) {
    rig.addNodes(1, "small");
    rig.addNodes(8, "big");
    return rig;
  }

  private static String byName(int gpus) {
    return "{\"Pod\":" + POD.formatted(gpus) + ",\"Nodes\":null,\"NodeNames\":[\"small\",\"big\"]}";
  }

  private static String whole(int gpus) {
    return "{\"Pod\":%s,\"Nodes\":{\"metadata\":{},\"items\":[%s, %s]},\"NodeNames\":null}"
        .formatted(POD.formatted(gpus), SMALL, BIG);
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  @Test
  void filter_byName_passesThePlannedNodeAlone() {
    assertThat(rig.post("filter", byName(2))).isEqualTo("{\"NodeNames\":[\"big\"]}");
  }

  @Test
  void filter_wholeNodes_echoesThePlannedOne() {
    assertThat(rig.post("filter", whole(2))).isEqualTo("{\"Nodes\":{\"items\":[" + BIG + "]}}");
  }

  @Test
  void filter_refusal_isOneFixedPhraseAndUnresolvable() {
    String failed =
        "{\"FailedAndUnresolvableNodes\":{\"small\":\"%1$s\",\"big\":\"%1$s\"},"
            .formatted("the pod or its gang does not fit today's nodes");
    assertThat(rig.post("filter", byName(9))).isEqualTo(failed + "\"NodeNames\":[]}");
    assertThat(rig.post("filter", whole(9))).isEqualTo(failed + "\"Nodes\":{\"items\":[]}}");
  }

  @Test
  void filter_keysInLowerCase_areRead() {
    String request = byName(2).replace("Pod", "pod").replace("NodeNames", "nodenames");
    assertThat(rig.post("filter", request)).isEqualTo("{\"NodeNames\":[\"big\"]}");
  }

  @Test
  void prioritize_namesThePlannedNode() {
    rig.post("filter", byName(2));
    assertThat(rig.post("prioritize", whole(2))).isEqualTo("[{\"Host\":\"big\",\"Score\":10}]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"NodeNameToVictims\":null,\"NodeNameToMetaVictims\":{\"big\":{\"Pods\":[{\"UID\":\"u\"}],\"NumPDBViolations\":0}}",
        "\"NodeNameToVictims\":{\"big\":{\"Pods\":[{\"metadata\":{\"uid\":\"u\"}}]}},\"NodeNameToMetaVictims\":null"
      })
  void preempt_isAVeto(String victims) {
    assertThat(rig.post("preempt", "{\"Pod\":" + POD.formatted(2) + "," + victims + "}"))
        .isEqualTo("{\"NodeNameToMetaVictims\":{}}");
  }

  @Test
  void bind_sendsTheUidAndTheCards() {
    rig.post("filter", byName(2));
    assertThat(
            rig.post(
                "bind",
                "{\"PodName\":\"a\",\"PodNamespace\":\"ml\",\"PodUID\":\"uid-a\",\"Node\":\"big\"}"))
        .isEqualTo("{\"Error\":\"\"}");
    JsonNode binding = Json.tree(rig.callsTo("v1/namespaces/ml/pods/a/binding").get(0).body());
    assertThat(binding.at("/metadata/uid").asString()).isEqualTo("uid-a");
    assertThat(binding.at("/target/name").asString()).isEqualTo("big");
    assertThat(binding.at("/metadata/annotations/berth.dev~1gpus").asString()).isEqualTo("0,1");
  }

  @Test
  void notInCharge_answersWithAnErrorAndWritesNothing() {
    rig.post("filter", byName(2));
    rig.leading = false;
    assertThat(rig.post("filter", byName(2)))
        .isEqualTo("{\"Error\":\"Berth is catching up, or is not the leader\"}");
    assertThat(rig.bind("a", "big")).contains("not the leader");
    assertThat(rig.calls).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          filter     | ''                                                       | must be a JSON object
          filter     | []                                                       | must be a JSON object
          filter     | {"Pod":{                                                 | is not JSON
          filter     | {} {}                                                    | goes on after
          filter     | {"Pod":null,"NodeNames":[]}                              | has no Pod
          filter     | {"Pod":{"metadata":{}}}                                  | Pod has no metadata.name
          filter     | {"Pod":{"metadata":{"name":7}}}                          | must be a string
          filter     | {"Pod":{"metadata":{"name":"a"},"spec":[1]}}             | not as Kubernetes writes it
          filter     | {"Pod":{"metadata":{"name":"a"}},"NodeNames":[1]}        | list of strings
          prioritize | {"Pod":{"metadata":{"name":"a"}},"Nodes":{"items":[{}]}} | has no metadata.name
          preempt    | {"Pod":3}                                                | must be a JSON object
          preempt    | {}                                                       | has no Pod
          bind       | {"PodName":"a","PodNamespace":"ml","Node":"big"}         | has no PodUID
          """)
  void badBody_gets400WithItsCause(String verb, String body, String cause) {
    assertThat(rig.send("POST", "/extender/" + verb, body).status()).isEqualTo(400);
    assertThat(rig.post(verb, body)).contains(cause);
  }

  @Test
  void badRequests_getTheirOwnStatus() {
    assertThat(rig.send("GET", "/extender/filter", "").status()).isEqualTo(405);
    assertThat(rig.send("POST", "/metrics", "").status()).isEqualTo(405);
    assertThat(rig.send("POST", "/extender/reserve", "{}").status()).isEqualTo(404);
    assertThat(rig.send("GET", "/explain", "").status()).isEqualTo(400);
    assertThat(rig.send("GET", "/explain?pod=ml/none", "").status()).isEqualTo(404);
    assertThat(rig.send("POST", "/extender/bind", " ".repeat(65_537)).status()).isEqualTo(413);
    assertThat(rig.send("POST", "/extender/filter", "{\"x\":" + "[".repeat(5000)).status())
        .isEqualTo(400);
  }

  @Test
  void stateless_judgesEachNodeAndWritesNothing() {
    Rig stateless = withNodes(new Rig(true));
    stateless.addNodes(8, "used");
    Pod running = stateless.pod("running", 4);
    running.getSpec().setNodeName("used");
    stateless.show(running, stateless.pod("a", 4), stateless.pod("b", 8));
    String offer = Rig.offer(stateless.pods.get("a"), "small", "big", "used", "new");

    JsonNode reply = Json.tree(stateless.post("filter", offer));
    assertThat(reply.path("NodeNames").toString()).isEqualTo("[\"big\",\"used\"]");
    assertThat(reply.at("/FailedAndUnresolvableNodes/small").asString())
        .startsWith("insufficient ");
    assertThat(reply.at("/FailedAndUnresolvableNodes/new").asString()).contains("not seen");
    assertThat(stateless.post("prioritize", offer))
        .isEqualTo(
            "[{\"Host\":\"small\",\"Score\":0},{\"Host\":\"big\",\"Score\":0},"
                + "{\"Host\":\"used\",\"Score\":10},{\"Host\":\"new\",\"Score\":0}]");
    assertThat(stateless.post("filter", whole(8))).endsWith("\"Nodes\":{\"items\":[" + BIG + "]}}");
    assertThat(stateless.send("POST", "/extender/bind", "{}").status()).isEqualTo(404);
    stateless.advance(60);
    assertThat(stateless.calls).isEmpty();
    stateless.assertNoFaults();
  }

  @Test
  void bodiesPastALimit_areRefused() {
    String pod = "{\"Pod\":{\"metadata\":{\"name\":\"a\"},\"spec\":%s}%s}";
    assertThat(rig.post("filter", pod.formatted("[".repeat(99) + "]".repeat(99), "")))
        .contains("nesting depth (101) exceeds the maximum allowed (100)");
    assertThat(rig.post("filter", pod.formatted("[" + "{},".repeat(200_000) + "{}]", "")))
        .contains("Pod is too large");
    assertThat(rig.post("preempt", pod.formatted("\"" + "x".repeat(8 << 20) + "\"", "")))
        .contains("Pod is too large");
    String names = ",\"NodeNames\":[" + "\"n\",".repeat(100_000) + "\"n\"]";
    assertThat(rig.post("filter", pod.formatted("{}", names))).contains("the limit is 100000");
    String longName = ",\"NodeNames\":[\"" + "n".repeat(254) + "\"]";
    assertThat(rig.post("filter", pod.formatted("{}", longName))).contains("the limit is 253");
    InputStream endless =
        new InputStream() {
          @Override
          public int read() {
            return 0;
          }

          @Override
          public int read(byte[] bytes, int offset, int length) {
            return length;
          }
        };
    assertThat(rig.send("POST", "/extender/filter", endless).status()).isEqualTo(413);
  }
}
