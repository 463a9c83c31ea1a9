package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobOrder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CardModelsTest {
  static Node node(String name, int cards, String model) {
    return Node.builder(name).cpu("64").gpus(cards, model).build();
  }

  /** Nodes h0, t0, h1 and so on, of eight cards. */
  private static Cluster mixed(int each, Queue.Builder... queues) {
    Cluster cluster = new Cluster(queues);
    for (int i = 0; i < each; i++) {
      cluster.dispatcher.putNode(node("h" + i, 8, "H100"));
      cluster.dispatcher.putNode(node("t" + i, 8, "T4"));
    }
    return cluster;
  }

  private static long cards(Cluster cluster, String queue, String model) {
    return cluster.usage(queue).used().get(Resource.gpu(model)) / Gpu.WHOLE;
  }

  private static Gang.Builder onH100(String name, String queue, int cards) {
    return Gang.builder(name)
        .queue(queue)
        .member(Pod.builder(name).gpuClaim(GpuClaim.whole(cards).withModels("H100")).build());
  }

  @Test
  void aMaximum_sendsTheRestToOtherModels() {
    Cluster cluster = mixed(1, queue("q").max("gpu/H100", "2").max("gpu", "9"));
    cluster.fill("j", "q", 12);

    assertThat(List.of(cards(cluster, "q", "H100"), cards(cluster, "q", "T4")))
        .containsExactly(2L, 7L);
  }

  @Test
  void aPlaceThatIsHeldUnderAModelsMaximum_sendsTheRestToOtherModels() {
    Cluster cluster = mixed(2, queue("q").max("gpu/H100", "4"), queue("other"));
    cluster.dispatcher.setReserveAfter(Cluster.minutes(1));
    cluster.submit(job("first", "other", 8).allowedNodes(List.of("h0")));
    cluster.submit(job("holder", "q", 4).allowedNodes(List.of("h0")));
    cluster.at(2);
    cluster.submit(job("small", "q", 1).allowedNodes(List.of("h1", "t1")));
    assertThat(cards(cluster, "q", "T4")).isEqualTo(1);
  }

  @Test
  void aGangThatNeedsTheModel_waitsForItsMaximum() {
    Cluster cluster = mixed(1, queue("q").max("gpu/H100", "2"));
    cluster.submit(onH100("j", "q", 4));

    Reason why = cluster.status("j").reasons().get(0);
    assertThat(why.code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
    assertThat(why.message()).contains("can never start", "needs 4 gpu/H100");
  }

  @ParameterizedTest
  @ValueSource(strings = {"H100", "T4"})
  void itsOwnModel_comesBeforeABorrowedOne(String model) {
    Cluster cluster = mixed(1, queue("q").guaranteed("gpu/" + model, "4"));
    cluster.fill("j", "q", 4);

    assertThat(cards(cluster, "q", model)).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 40})
  void reclaim_freesTheModelInQuestion(int nodesEach) {
    Cluster cluster = mixed(nodesEach, queue("owner").guaranteed("gpu/H100", "8"), queue("other"));
    for (int i = 0; i < 2 * nodesEach; i++) {
      cluster.submit(onH100("old" + i, "other", 4).priority(1));
    }
    cluster.fill("cheap", "other", 8 * nodesEach);
    cluster.submit(job("j", "owner", 8));

    assertThat(cluster.evicted).hasSize(2).allMatch(name -> name.startsWith("old"));
    assertThat(cards(cluster, "owner", "H100")).isEqualTo(8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 40})
  void aGangOverTwoModels_reclaimsOfEach(int nodesEach) {
    Cluster cluster =
        mixed(
            nodesEach,
            queue("owner").guaranteed("gpu/H100", "8").guaranteed("gpu/T4", "8"),
            queue("other"));
    cluster.fill("old", "other", 16 * nodesEach);
    cluster.submit(gang("j", "owner", 4, 4));

    assertThat(List.of(cards(cluster, "owner", "H100"), cards(cluster, "owner", "T4")))
        .containsExactly(8L, 8L);
    assertThat(cluster.evicted).hasSize(16);
  }

  @ParameterizedTest
  @ValueSource(strings = {"H100", "T4"})
  void aBorrower_takesTheModelThatNobodyWouldTakeBack(String owed) {
    Cluster cluster = mixed(1, queue("owner").guaranteed("gpu/" + owed, "8"), queue("other"));
    cluster.submit(job("j", "other", 8));

    assertThat(cluster.state("j")).isEqualTo(GangStatus.State.RUNNING);
    assertThat(cards(cluster, "other", owed)).isZero();
  }

  @Test
  void aPodThatNoModelsMaximumAllows_canNeverStart_andHoldsUpNobody() {
    Cluster cluster = mixed(1, queue("q").max("gpu/H100", "4").max("gpu/T4", "4"));
    cluster.dispatcher.setJobOrder(JobOrder.strict());
    cluster.submit(job("whole", "q", 8));
    cluster.submit(gang("halves", "q", 2, 4));

    assertThat(cluster.status("whole").reasons().get(0).message()).contains("can never start");
    assertThat(cluster.started).containsExactly("halves");
  }

  @Test
  void aRelabelledNode_isChargedAnew() {
    Cluster cluster =
        mixed(
            1,
            queue("a").guaranteed("gpu/H100", "8"),
            queue("b").guaranteed("gpu/A100", "8").max("gpu/T4", "0"));
    cluster.submit(job("old", "a", 8));
    cluster.submit(job("j", "b", 8));
    assertThat(cluster.evicted).isEmpty();

    cluster.dispatcher.putNode(node("h0", 8, "A100"));
    assertThat(List.of(cards(cluster, "a", "H100"), cards(cluster, "a", "A100")))
        .containsExactly(0L, 8L);
    cluster.settle();
    assertThat(cluster.evicted).containsExactly("old");
  }

  @Test
  void aLimitOnWhatNoNodeHas_isReported() {
    Cluster cluster =
        mixed(
            1,
            queue("q").max("nvidia.com/gpus", "1").max("gpu/T4", "1").guaranteed("gpu/h100", "1"));

    assertThat(cluster.queues.warnings())
        .containsExactly(
            "queue \"q\": no node has gpu/h100, so its guarantee has no effect; did you mean \"gpu/H100\"?",
            "queue \"q\": no node has nvidia.com/gpus, so its maximum has no effect; did you mean \"gpu\"?");
  }

  /** A gang with a minimum of one runs on both nodes, and its queue is owed only the H100s. */
  private static Cluster elasticOnBothModels(String first, int owedH100s) {
    Cluster cluster =
        new Cluster(
            queue("b").guaranteed("gpu/H100", "" + owedH100s),
            queue("y").guaranteed("gpu/H100", "3").guaranteed("gpu/T4", "3"));
    cluster.dispatcher.putNode(node(first, 3, first));
    cluster.submit(gang("elastic", "b", 2, 3).minMember(1));
    String second = first.equals("T4") ? "H100" : "T4";
    cluster.dispatcher.putNode(node(second, 3, second));
    return cluster;
  }

  @ParameterizedTest
  @CsvSource({"H100, false", "H100, true", "T4, true"})
  void aMinimumWithinItsGuarantee_isNotReclaimedForAnExtraOnAnotherModel(
      String first, boolean extraRunsAlready) {
    Cluster cluster = elasticOnBothModels(first, 3);
    if (extraRunsAlready) {
      cluster.settle();
    }
    cluster.submit(onH100("claim", "y", 2));
    cluster.submit(onH100("later", "y", 1));

    assertThat(cluster.evicted).isEmpty();
    assertThat(cards(cluster, "b", "H100")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"H100", "T4"})
  void theBorrowedModel_isReclaimedAsAnExtra(String first) {
    Cluster cluster = elasticOnBothModels(first, 3);
    cluster.settle();
    cluster.submit(job("claim", "y", 3));

    assertThat(cluster.evicted).hasSize(1);
    assertThat(List.of(cards(cluster, "b", "H100"), cards(cluster, "y", "T4")))
        .containsExactly(3L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"H100", "T4"})
  void aGangThatBorrowsBothModels_isReclaimedWhole(String first) {
    Cluster cluster = elasticOnBothModels(first, 2);
    cluster.settle();
    cluster.submit(gang("claim", "y", 2, 3));

    assertThat(cluster.evicted).containsExactlyInAnyOrder("elastic-0", "elastic-1");
    assertThat(cluster.state("claim")).isEqualTo(GangStatus.State.RUNNING);
  }

  @ParameterizedTest
  @CsvSource({"H100, true", "T4, false", ", true"})
  void aGuarantee_isAReasonOnlyIfOthersBorrowAModelThatTheGangCouldUse(String model, boolean told) {
    Cluster cluster =
        mixed(1, queue("a").guaranteed("gpu/H100", "1").guaranteed("gpu/T4", "8"), queue("c"));
    cluster.submit(job("own", "a", 6));
    cluster.submit(onH100("borrower", "c", 8));
    GpuClaim cards = model == null ? GpuClaim.whole(3) : GpuClaim.whole(3).withModels(model);
    cluster.submit(Gang.builder("j").queue("a").member(Pod.builder("j").gpuClaim(cards).build()));

    assertThat(cluster.status("j").reasons())
        .filteredOn(reason -> reason.code() == ReasonCode.QUEUE_GUARANTEE)
        .extracting(Reason::message)
        .hasSize(told ? 1 : 0)
        .allMatch(message -> message.contains("1 gpu/H100"));
  }
}
