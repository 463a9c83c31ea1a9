package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A plan's victims all go or all stay, and their Jobs do not fail for it. */
class WholePlansTest {
  private static final String TRACKING = "batch.kubernetes.io/job-tracking";

  private final Rig rig = new Rig(false);

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void run(Pod... pods) {
    for (Pod pod : pods) {
      pod.getMetadata().setLabels(Map.of("app", "low"));
    }
    rig.show(pods);
    Stream.of(pods).forEach(pod -> rig.schedule(pod.getMetadata().getName()));
  }

  private void urgent(int pods) {
    for (int i = 0; i < pods; i++) {
      Pod pod = rig.pod("urgent" + i, 8, "gang", "urgent", "min-member", "" + pods);
      pod.getSpec().setPriority(10);
      rig.show(pod);
    }
  }

  private void budget(String name, int allowed, int healthy, int desired, String policy) {
    rig.loop
        .clusterEvents()
        .budgetChanged(
            new PodDisruptionBudgetBuilder()
                .withNewMetadata()
                .withNamespace("ml")
                .withName(name)
                .endMetadata()
                .withNewSpec()
                .withUnhealthyPodEvictionPolicy(policy)
                .withNewSelector()
                .addToMatchLabels("app", "low")
                .endSelector()
                .endSpec()
                .withNewStatus()
                .withDisruptionsAllowed(allowed)
                .withCurrentHealthy(healthy)
                .withDesiredHealthy(desired)
                .endStatus()
                .build());
    rig.settle();
  }

  private List<String> evicted() {
    return rig.callsTo("eviction").stream().map(call -> call.path().split("/", -1)[5]).toList();
  }

  @Test
  void oneVictimThatMustStay_savesTheOthers() {
    rig.addNodes(8, "n0", "n1");
    run(rig.pod("a", 8), rig.pod("b", 8));
    rig.status = call -> call.path().contains("/b/eviction") ? 500 : 200;
    urgent(2);
    rig.advance(200);
    assertThat(evicted()).isEmpty();
    rig.status = call -> 200;
    rig.advance(61);
    assertThat(evicted()).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void victimThatWasOnlyCalledOff_isInTheNextPlanAtOnce() {
    rig.addNodes(8, "n0", "n1", "n2");
    Pod dear = rig.pod("dear", 8);
    dear.getSpec().setPriority(5);
    run(rig.pod("a", 8), rig.pod("b", 8), dear);
    rig.status = call -> call.path().contains("/b/eviction") ? 429 : 200;
    urgent(2);
    assertThat(evicted()).containsExactlyInAnyOrder("a", "dear");
  }

  @Test
  void planThatIsCalledOff_givesItsBudgetBack() {
    rig.addNodes(8, "n0", "n1");
    run(rig.pod("a", 8), rig.pod("b", 8));
    budget("one", 1, 2, 1, null);
    rig.status =
        call ->
            call.path().contains("dryRun") && rig.callsTo("eviction?dryRun=All").size() == 1
                ? 403
                : 200;
    urgent(1);
    assertThat(evicted()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "Running, True,  1, 1, 1, AlwaysAllow,     false",
    "Running, False, 1, 0, 1, AlwaysAllow,     true",
    "Running, False, 1, 0, 1, IfHealthyBudget, false",
    "Running, False, 1, 1, 1, IfHealthyBudget, true",
    "Running, False, 1, 0, 0, IfHealthyBudget, false",
    "Running, False, 2, 1, 1, AlwaysAllow,     false",
    "Pending, False, 2, 0, 1, IfHealthyBudget, true"
  })
  void spentBudget_isReadAsTheEvictionApiReadsIt(
      String phase,
      String ready,
      int budgets,
      int healthy,
      int desired,
      String policy,
      boolean goes) {
    rig.addNodes(8, "n");
    run(rig.pod("low", 8));
    IntStream.range(0, budgets).forEach(i -> budget("b" + i, 0, healthy, desired, policy));
    urgent(1);
    assertThat(evicted()).isEmpty();
    rig.show(
        new PodBuilder(rig.pods.get("low"))
            .withNewStatus()
            .withPhase(phase)
            .addNewCondition()
            .withType("Ready")
            .withStatus(ready)
            .endCondition()
            .endStatus()
            .build());
    assertThat(evicted()).hasSize(goes ? 1 : 0);
  }

  @Test
  void podUnderTwoBudgets_isNoVictimAndTheReasonNamesThem() {
    rig.addNodes(8, "n");
    run(rig.pod("low", 8));
    budget("first", 1, 1, 0, null);
    budget("second", 1, 1, 0, null);
    urgent(1);
    assertThat(rig.calls).noneMatch(call -> call.path().contains("eviction"));
    assertThat(rig.get("/explain?pod=ml/urgent0")).contains("ml/first", "ml/second", "both select");
  }

  @Test
  void preemptor_isNominatedUntilItLosesItsRoom() {
    rig.addNodes(8, "n");
    run(rig.pod("low", 8));
    urgent(1);
    assertThat(rig.callsTo("urgent0/status"))
        .singleElement()
        .asString()
        .contains("\"nominatedNodeName\":\"n\"");
    rig.advance(16 * 60);
    assertThat(rig.callsTo("urgent0/status"))
        .last()
        .asString()
        .contains("\"nominatedNodeName\":\"\"");
  }

  private void runPodOfAJob() {
    rig.addNodes(8, "n");
    Pod pod = rig.pod("low", 8);
    pod.getMetadata().setFinalizers(List.of(TRACKING));
    run(pod);
    rig.calls.clear();
  }

  private List<String> stepsOnTheVictim() {
    return rig.calls.stream()
        .filter(call -> call.path().contains("/pods/low"))
        .map(
            call ->
                call.method().equals("PATCH")
                    ? call.body().contains("$deleteFromPrimitiveList") ? "untrack" : "track"
                    : call.path().replaceFirst(".*/", ""))
        .toList();
  }

  @Test
  void podOfAJob_leavesItsCountBeforeItIsEvicted() {
    runPodOfAJob();
    urgent(1);
    assertThat(stepsOnTheVictim()).containsExactly("eviction?dryRun=All", "untrack", "eviction");
  }

  @Test
  void podOfAJobThatStaysAfterAll_isCountedAgain() {
    runPodOfAJob();
    rig.status = call -> call.path().endsWith("eviction") ? 429 : 200;
    urgent(1);
    assertThat(stepsOnTheVictim()).endsWith("untrack", "eviction", "track");
  }

  @Test
  void podOfAJob_isCountedAgainAfterACrashBeforeItsEviction() {
    runPodOfAJob();
    rig.pods.get("low").getMetadata().setFinalizers(List.of());
    rig.pods.get("low").getMetadata().getAnnotations().put("berth.dev/untracked", "true");
    rig.restart();
    assertThat(stepsOnTheVictim()).containsExactly("track");
    assertThat(rig.callsTo("low"))
        .singleElement()
        .asString()
        .contains(TRACKING, "untracked\":null");
  }
}
