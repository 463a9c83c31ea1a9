package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Living beside a scheduler that does not call Berth. */
class OtherSchedulersTest {
  private final Rig rig = new Rig(Settings.Mode.EXTENDER, Set.of());

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Pod refusedBy(String scheduler, String name) {
    return new PodBuilder(rig.pod(name, 8))
        .editSpec()
        .withSchedulerName(scheduler)
        .withPriority(10)
        .endSpec()
        .withNewStatus()
        .addNewCondition()
        .withType("PodScheduled")
        .withStatus("False")
        .endCondition()
        .endStatus()
        .build();
  }

  @Test
  void podOfAnotherScheduler_holdsNoRoomAndEvictsNobody() {
    rig.addNodes(8, "n");
    rig.show(refusedBy("other", "theirs"), rig.pod("ours", 8));
    assertThat(rig.schedule("ours")).isEqualTo("n");
    rig.advance(60);
    assertThat(rig.state("theirs")).isEqualTo("ignored");
    assertThat(rig.calls).noneMatch(call -> call.path().matches(".*(eviction|theirs).*"));
  }

  @Test
  void podThatNeverReachesFilter_preemptsIfARecordShowsItsSchedulerToBeOurs() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.schedule("low");
    rig.restart();
    rig.show(refusedBy("berth", "urgent"));
    assertThat(rig.callsTo("low/eviction")).hasSize(1);
  }

  @Test
  void firstFilterCall_wakesThePodsThatAnEarlierLeaderRefused() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    assertThat(rig.filter("b", "n")).isEqualTo("n");
    assertThat(rig.patches("a", "wake")).isOne();
  }

  @Test
  void gangOfAnotherScheduler_getsNoRecords() {
    rig.addNodes(8, "n");
    for (String name : List.of("a", "b")) {
      Pod pod = rig.member(name, 4, 2);
      pod.getSpec().setSchedulerName("other");
      pod.getSpec().setNodeName("n");
      rig.show(pod);
    }
    rig.show(
        new PodBuilder(rig.pods.get("a"))
            .withNewStatus()
            .withPhase("Succeeded")
            .endStatus()
            .build());
    assertThat(rig.patches("b", "")).isZero();
  }

  private void preemptBeside(Pod theirs) {
    rig.status = call -> 200;
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.schedule("low");
    rig.show(theirs, refusedBy("berth", "urgent"));
  }

  private void showTaint() {
    rig.loop
        .clusterEvents()
        .nodeChanged(
            new NodeBuilder(rig.nodes.get("n"))
                .withNewSpec()
                .addNewTaint("NoSchedule", "berth.dev/reserved", null, "berth")
                .endSpec()
                .build());
    rig.settle();
  }

  private List<String> nodePatches() {
    return rig.callsTo("nodes/n").stream().map(Rig.Call::body).filter(Objects::nonNull).toList();
  }

  @Test
  void nodeThatAPreemptorWaitsFor_isTaintedUntilItIsBound() {
    preemptBeside(refusedBy("other", "theirs"));
    showTaint();
    rig.advance(20);
    assertThat(nodePatches()).singleElement().asString().contains("berth.dev/reserved");
    assertThat(rig.patches("urgent", "tolerations")).isOne();
    rig.delete("low");
    assertThat(rig.schedule("urgent")).isEqualTo("n");
    rig.advance(1);
    assertThat(nodePatches()).last().asString().contains("\"taints\":[]");
  }

  @Test
  void node_isTaintedBeforeAnotherSchedulerHasAPod() {
    preemptBeside(rig.pod("ours", 0));
    assertThat(nodePatches()).first().asString().contains("berth.dev/reserved");
  }

  @Test
  void nodesOfAPreemptorsLatePods_areTaintedToo() {
    rig.status = call -> 200;
    rig.addNodes(8, "a", "b");
    rig.show(rig.pod("low", 8), rig.pod("low2", 8));
    Stream.of("low", "low2").forEach(rig::schedule);
    rig.put(
        Kind.LEADER_WORKER_SET,
        "lws",
        """
 spec:
   startupPolicy: LeaderReady
   leaderWorkerTemplate:
     size: 2
     workerTemplate: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}
 """);
    Pod leader = new Controllers(rig).ofLeaderWorkerSet(0, 0, 2, "");
    leader.getSpec().setPriority(10);
    rig.show(refusedBy("other", "theirs"), leader);
    rig.advance(1);

    assertThat(List.of("a", "b"))
        .allSatisfy(
            node ->
                assertThat(rig.callsTo("nodes/" + node))
                    .anyMatch(call -> String.valueOf(call.body()).contains("berth.dev/reserved")));
  }

  @Test
  void node_isNotTaintedAgainstAHigherPriority() {
    Pod theirs = refusedBy("other", "theirs");
    theirs.getSpec().setPriority(11);
    preemptBeside(theirs);
    rig.advance(5);
    assertThat(rig.callsTo("low/eviction")).hasSize(1);
    assertThat(nodePatches()).isEmpty();
  }

  @Test
  void taintThatAnEarlierLeaderLeft_isRemoved() {
    rig.status = call -> 200;
    rig.addNodes(8, "n");
    showTaint();
    assertThat(nodePatches()).singleElement().asString().contains("\"taints\":[]");
  }
}
