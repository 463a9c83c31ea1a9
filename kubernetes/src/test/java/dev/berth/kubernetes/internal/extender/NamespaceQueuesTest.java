package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of the queue that lists a pod's namespace, for pods that name none. */
final class NamespaceQueuesTest {
  private final Rig rig = new Rig(Settings.Mode.EXTENDER, Set.of("berth"));
  @TempDir private Path folder;

  private void start(String settings, String ownQueue) throws IOException {
    rig.addNodes(8, "h1", "h2", "t1");
    rig.nodes.forEach(
        (name, node) ->
            node.getMetadata()
                .setLabels(Map.of("nvidia.com/gpu.product", name.startsWith("h") ? "H100" : "T4")));
    String text =
        "{%s queues: [{name: own, namespaces: [ml], %s}, {name: theirs, namespaces: [web]}, {name: default}]}"
            .formatted(settings, ownQueue);
    rig.policy = Policy.read(Files.writeString(folder.resolve("policy.yaml"), text));
    rig.restart();
  }

  private void run(Pod pod) {
    rig.show(pod);
    rig.schedule(pod.getMetadata().getName());
  }

  private String why(Pod pod) {
    rig.show(pod);
    return rig.get("/explain?pod=ml/" + pod.getMetadata().getName());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void maximum_cannotBePassedByNamingNoQueueOrAnothers(boolean restart) throws IOException {
    start("", "max: {gpu: 16}");
    run(rig.pod("named", 8, "queue", "own"));
    run(rig.pod("unnamed", 8));
    if (restart) {
      rig.restart();
    }
    assertThat(why(rig.pod("more", 8))).contains("QUEUE_LIMIT");
    assertThat(why(rig.pod("thief", 8, "queue", "theirs")))
        .contains("rejected", "not open to namespace");
  }

  @Test
  void runningPod_cannotMoveItsCardsToAnothersQueue() throws IOException {
    start("", "max: {gpu: 8}");
    run(rig.pod("first", 8));
    rig.pods.get("first").getMetadata().getAnnotations().put("berth.dev/queue", "theirs");
    rig.show(rig.pods.get("first"));
    assertThat(why(rig.pod("more", 8))).contains("QUEUE_LIMIT");
  }

  @Test
  void maximumOfAModel_sendsPodsToAnother() throws IOException {
    start("", "max: {gpu/H100: 8}");
    rig.show(rig.pod("a", 8), rig.pod("b", 8));
    assertThat(List.of(rig.schedule("a"), rig.schedule("b"))).containsExactlyInAnyOrder("h1", "t1");
    assertThat(why(rig.pod("c", 8))).contains("QUEUE_LIMIT");
  }

  @Test
  void limitForEachUser_holdsOnlyThatUserBack() throws IOException {
    start("", "perUser: {max: {gpu: 8}}");
    run(rig.pod("first", 8, "user", "ana"));
    assertThat(why(rig.pod("second", 8, "user", "ana"))).contains("USER_LIMIT");
    assertThat(why(rig.pod("other", 8, "user", "ben"))).contains("planned");
  }

  @Test
  void order_choosesAmongTheNamespacesWaitingPods() throws IOException {
    start("order: sjf,", "max: {gpu: 8}");
    run(rig.pod("first", 8));
    rig.show(rig.pod("long", 8, "runtime", "5h"));
    rig.advance(1);
    rig.show(rig.pod("short", 8, "runtime", "1h"));
    rig.delete("first");
    assertThat(List.of(rig.state("long"), rig.state("short")))
        .containsExactly("waiting", "planned");
  }
}
