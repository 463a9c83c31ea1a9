package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A gang goes whole or not at all, whenever Berth stops and whatever is refused meanwhile. */
class UnfinishedEvictionsTest {
  private static final String MARK = "berth.dev/evicting";
  private static final Path SAMPLE = Path.of("../compatibility/samples/v1/state/evicting.json");
  private static final List<String> GANG = List.of("a", "b", "c");
  private static final Api.Answer OVER_BUDGET =
      new Api.Answer(429, "{\"message\": \"it would violate the pod's disruption budget\"}");

  private final Rig rig = new Rig(false);
  private final List<String> evicted = new ArrayList<>();
  private Predicate<Rig.Call> refuses = call -> false;
  private Predicate<Rig.Call> crashesAfter = call -> false;

  @BeforeEach
  void gangFillsTheCluster() {
    rig.addNodes(8, "n0", "n1", "n2");
    GANG.forEach(name -> rig.show(rig.member(name, 8, 3)));
    GANG.forEach(rig::schedule);
    rig.calls.clear();
    rig.server = this::serve;
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Optional<Api.Answer> serve(Rig.Call call) {
    if (refuses.test(call)) {
      return Optional.of(OVER_BUDGET);
    }
    if (call.path().endsWith("/eviction")) {
      evicted.add(podOf(call));
    } else if (call.method().equals("PATCH") && call.body().contains(MARK)) {
      String mark = Json.tree(call.body()).at("/metadata/annotations").path(MARK).asString("");
      annotations(podOf(call)).compute(MARK, (key, old) -> mark.isEmpty() ? null : mark);
    }
    rig.leading &= !crashesAfter.test(call);
    return Optional.empty();
  }

  private static String podOf(Rig.Call call) {
    return call.path().split("/", -1)[5];
  }

  private Map<String, String> annotations(String pod) {
    return rig.pods.get(pod).getMetadata().getAnnotations();
  }

  private void urgent(int pods) {
    for (int i = 0; i < pods; i++) {
      Pod pod = rig.pod("urgent" + i, 8, "gang", "urgent", "min-member", "" + pods);
      pod.getSpec().setPriority(10);
      rig.show(pod);
    }
  }

  /** The evicted pods have left, and no trace of them is there for the next leader. */
  private void takeOver() {
    evicted.forEach(rig.pods::remove);
    crashesAfter = call -> false;
    rig.leading = true;
    rig.restart();
    rig.advance(1);
  }

  private void budgetAllows(int evictions) {
    rig.loop
        .clusterEvents()
        .budgetChanged(
            new PodDisruptionBudgetBuilder()
                .withNewMetadata()
                .withNamespace("ml")
                .withName("all")
                .endMetadata()
                .withNewSpec()
                .withNewSelector()
                .endSelector()
                .endSpec()
                .withNewStatus()
                .withDisruptionsAllowed(evictions)
                .endStatus()
                .build());
    rig.settle();
  }

  /** The preemptor needs the room of one pod, so it would not evict the others again. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void crashBetweenEvictions_isFinishedByTheNextLeader(int done) {
    crashesAfter = call -> evicted.size() == done;
    urgent(1);
    assertThat(evicted).hasSize(done);

    takeOver();

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
    assertThat(rig.events(evicted.get(2))).contains("Preempted: preempted by ml/urgent");
    assertThat(rig.state("urgent0")).isEqualTo("planned");
  }

  @Test
  void preemptorOfAnUnfinishedEviction_takesNoFurtherVictim() {
    crashesAfter = call -> evicted.size() == 1;
    urgent(2);
    rig.addNodes(8, "n3");
    Pod cheap = rig.pod("cheap", 8);
    cheap.getSpec().setPriority(-5);
    cheap.getSpec().setNodeName("n3");
    rig.pods.put("cheap", cheap);

    takeOver();

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
  }

  @Test
  void crashBeforeAllAreMarked_evictsNobody() {
    crashesAfter = call -> call.toString().contains(MARK);
    urgent(1);
    assertThat(GANG).anyMatch(pod -> annotations(pod).containsKey(MARK));
    rig.pods.remove("urgent0");

    takeOver();

    assertThat(evicted).isEmpty();
    assertThat(GANG).noneMatch(pod -> annotations(pod).containsKey(MARK));
  }

  @Test
  void markThatCannotBeWrittenJustNow_callsThePlanOff() {
    refuses = call -> call.method().equals("PATCH") && podOf(call).equals("b");

    urgent(1);

    assertThat(evicted).isEmpty();
    assertThat(GANG).noneMatch(pod -> annotations(pod).containsKey(MARK));
  }

  @Test
  void podThatTakesNoAnnotation_isEvictedAllTheSame() {
    rig.status = call -> call.method().equals("PATCH") && podOf(call).equals("b") ? 422 : 200;

    urgent(1);

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
  }

  /** The preemptor has its room, and one pod of the gang runs on. */
  private void lastEvictionIsRefused() {
    refuses = call -> call.path().endsWith("/c/eviction");
    urgent(1);
    assertThat(evicted).containsExactlyInAnyOrder("a", "b");
    rig.delete("a");
    rig.delete("b");
    rig.schedule("urgent0");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void refusalAfterOthersHaveGone_isTriedUntilItPasses(boolean restart) {
    lastEvictionIsRefused();
    if (restart) {
      takeOver();
    }
    rig.advance(20);
    assertThat(rig.state("c")).isEqualTo("bound");

    refuses = call -> false;
    rig.advance(20);

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
  }

  @Test
  void gangThatIsWholeAgain_keepsThePodThatWasRefused() {
    lastEvictionIsRefused();
    rig.delete("urgent0");
    rig.show(rig.member("a2", 8, 3), rig.member("b2", 8, 3));
    rig.schedule("a2");
    rig.schedule("b2");

    refuses = call -> false;
    rig.advance(20);

    assertThat(evicted).doesNotContain("c");
    assertThat(annotations("c")).doesNotContainKey(MARK);
  }

  @Test
  void planThatABudgetRefused_isMadeAgainAsSoonAsTheBudgetChanges() {
    budgetAllows(3);
    refuses = call -> call.path().contains("/eviction");
    urgent(1);
    budgetAllows(0);
    rig.advance(5);
    assertThat(rig.callsTo("eviction?dryRun=All")).hasSize(3);

    refuses = call -> false;
    budgetAllows(3);

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
  }

  @Test
  void podThatABudgetKeptBehind_goesAsSoonAsTheBudgetChanges() {
    lastEvictionIsRefused();
    refuses = call -> false;

    budgetAllows(1);

    assertThat(evicted).containsExactlyInAnyOrderElementsOf(GANG);
  }

  @Test
  void storedMark_stillOpens() throws IOException {
    annotations("c").put(MARK, Files.readString(SAMPLE));
    evicted.addAll(List.of("a", "b"));

    takeOver();

    assertThat(rig.events("c")).contains("Preempted: preempted by ml/tune");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{",
        "[]",
        "{\"uid\": {}}",
        "{\"uid\":\"other\",\"reason\":\"\",\"message\":\"\"}"
      })
  void markThatIsDamagedOrCopied_evictsNobody(String mark) {
    GANG.forEach(pod -> annotations(pod).put(MARK, mark));

    takeOver();

    assertThat(evicted).isEmpty();
  }
}
