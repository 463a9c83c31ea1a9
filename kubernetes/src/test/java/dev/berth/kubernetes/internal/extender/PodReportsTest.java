package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pod's status and Events say is true, and quotes its author exactly. */
class PodReportsTest {
  private final Rig rig = new Rig(false);

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 403})
  void secondCallToBind_getsTheAnswerOfTheFirst(int status) {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 1));
    List<Supplier<String>> second = new ArrayList<>();
    rig.status =
        call -> {
          if (call.path().endsWith("/binding")) {
            second.add(rig.loop.effects().binder().prepare(new PodCalls("ml", "a", "uid-a"), "n"));
          }
          return status;
        };

    String error = rig.bind("a", "n");

    assertThat(error.isEmpty()).isEqualTo(status == 200);
    assertThat(second).map(Supplier::get).containsExactly(error);
  }

  private void schedulerReportsFailure(String pod) {
    rig.show(
        new PodBuilder(rig.pods.get(pod))
            .withNewStatus()
            .addNewCondition()
            .withType("PodScheduled")
            .withStatus("False")
            .endCondition()
            .endStatus()
            .build());
  }

  @Test
  void failureThatIsReportedAfterTheBinding_isCorrected() {
    rig.addNodes(8, "n");
    Pod foreign = rig.pod("foreign", 0);
    foreign.getSpec().setSchedulerName("default-scheduler");
    foreign.getSpec().setNodeName("n");
    rig.show(rig.pod("bound", 8), rig.pod("waits", 8), foreign);
    rig.schedule("bound");

    List.of("bound", "waits", "foreign").forEach(this::schedulerReportsFailure);

    assertThat(rig.callsTo("status")).hasSize(1);
    assertThat(rig.callsTo("bound/status"))
        .map(call -> Json.tree(call.body()).at("/status/conditions/0/status").asString())
        .containsExactly("True");
  }

  /** There are more Events than are written in one second. */
  @Test
  void waitingEventThatIsStillQueued_isDroppedOnceThePodHasRoom() {
    List<String> names = IntStream.range(0, 64).mapToObj(i -> "p" + i).toList();
    names.forEach(name -> rig.show(rig.pod(name, 1)));
    rig.advance(1);
    int written = rig.callsTo("events").size();
    assertThat(written).isBetween(1, 63);

    rig.addNodes(32, "n0", "n1");

    assertThat(names).allMatch(name -> rig.state(name).equals("planned"));
    assertThat(rig.callsTo("events")).hasSize(written);
  }

  @ParameterizedTest
  @ValueSource(strings = {"team#a", "ml/team#a", "a#run"})
  void badName_isQuotedAsTyped(String name, @TempDir Path folder) throws IOException {
    rig.apply(
        Policy.read(Files.writeString(folder.resolve("policy.yaml"), "queues: [{name: default}]")));
    rig.addNodes(8, "n");
    Pod volcano = rig.pod("volcano", 1);
    volcano.getMetadata().getAnnotations().put("scheduling.volcano.sh/queue-name", name);
    rig.show(rig.pod("own", 1, "gang", name), volcano);

    rig.advance(2);

    for (String pod : List.of("own", "volcano")) {
      assertThat(rig.events(pod))
          .singleElement()
          .asString()
          .contains('"' + name + '"')
          .doesNotContain("uid-");
    }
  }

  @Test
  void podThatWaitsForAnotherSchedulersPod_isNotToldThatItNeverFits() {
    rig.addNodes(8, "n");
    Pod foreign = rig.pod("foreign", 1);
    foreign.getSpec().setSchedulerName("default-scheduler");
    foreign.getSpec().setNodeName("n");
    rig.show(foreign, rig.pod("large", 8));
    rig.advance(2);

    assertThat(rig.events("large"))
        .singleElement()
        .asString()
        .contains("other schedulers")
        .doesNotContain("never");
    rig.delete("foreign");
    assertThat(rig.state("large")).isEqualTo("planned");
  }
}
