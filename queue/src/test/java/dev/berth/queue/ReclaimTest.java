package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.pod;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two nodes or fewer have few enough victims for the exact search; more take the other paths. */
class ReclaimTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 20})
  void lentRoom_isTakenBack_downToTheBorrowersGuarantee(int nodes) {
    Cluster cluster = new Cluster(queue("a", 6 * nodes), queue("b", 5 * nodes)).nodes(nodes, 8);
    cluster.fill("b", "b", 8 * nodes);
    cluster.fill("a", "a", 8 * nodes);
    assertThat(cluster.cards("a")).isEqualTo(3L * nodes);
    assertThat(cluster.evicted).hasSize(3 * nodes);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 20})
  void parentsMaximum_isFreedOnAnIdleCluster(int scale) {
    Queue.Builder parent =
        queue("p")
            .max("gpu", "" + 8 * scale)
            .child(queue("a", 4).build())
            .child(queue("b").build());
    Cluster cluster = new Cluster(parent, queue("other")).nodes(3 * scale, 8);
    cluster.fill("o", "other", 4);
    cluster.fill("b", "p.b", 8 * scale);
    cluster.submit(gang("claim", "p.a", 2, 2));
    assertThat(cluster.started).contains("claim");
    assertThat(cluster.evicted).hasSize(4).allMatch(pod -> pod.startsWith("b"));
  }

  @Test
  void priority_countsWithinAQueueAlone() {
    Cluster cluster = new Cluster(queue("a"), queue("b")).nodes(1, 8);
    cluster.submit(job("low", "b", 8));
    cluster.submit(job("stranger", "a", 8).priority(9));
    assertThat(cluster.evicted).isEmpty();
    cluster.submit(job("high", "b", 8).priority(1));
    assertThat(cluster.started).containsExactly("low", "high");
  }

  @Test
  void unlistedResource_doesNotBarReclaim() {
    Queue.Builder parent =
        queue("p").child(queue("a", 3).build()).child(queue("c").guaranteed("cpu", "1").build());
    Cluster cluster = new Cluster(parent, queue("b")).nodes(1, 8);
    cluster.fill("b", "b", 8);
    cluster.submit(job("claim", "p.a", 1).priority(-5));
    assertThat(cluster.started).contains("claim");
  }

  @Test
  void resourceOverItsGuarantee_barsReclaimOnlyIfItIsShort() {
    Cluster cluster = new Cluster(queue("a", 3).guaranteed("cpu", "0"), queue("b")).nodes(1, 8);
    cluster.fill("b", "b", 8);
    cluster.submit(
        Gang.builder("greedy").queue("a").member(Cluster.pod("greedy", 1).cpu("50").build()));
    assertThat(cluster.evicted).isEmpty();
    cluster.submit(job("modest", "a", 1));
    assertThat(cluster.evicted).containsExactly("b7");
  }

  @Test
  void spareCpu_doesNotShieldBorrowedCards() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 4).guaranteed("cpu", "60")).nodes(1, 8);
    cluster.fill("b", "b", 8);
    cluster.fill("a", "a", 8);
    assertThat(cluster.cards("b")).isEqualTo(4);
  }

  @Test
  void borrowedCpu_doesNotExposeGuaranteedCards() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 8).guaranteed("cpu", "4")).nodes(1, 8);
    cluster.submit(job("cards", "b", 8));
    cluster.submit(gang("cpus", "b", 10, 0));
    cluster.submit(job("claim", "a", 1));
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void parentsGuarantee_servesItsChildren() {
    Cluster cluster = new Cluster(queue("p", 4).child(queue("x").build())).nodes(1, 8);
    cluster.fill("b", "", 8);
    cluster.fill("x", "p.x", 8);
    assertThat(cluster.cards("p")).isEqualTo(4);
  }

  /** Without its own job, queue a is within its guarantee; with it spared, it has no claim. */
  @ParameterizedTest
  @ValueSource(ints = {0, 20})
  void claim_isJudgedOnTheFinalVictims(int moreVictims) {
    Cluster cluster = new Cluster(queue("a", 4), queue("b")).nodes(1, 2);
    cluster.submit(job("own", "a", 2));
    cluster.dispatcher.putNode(node("wide", 4).build());
    cluster.submit(job("theirs", "b", 4));
    for (int i = 0; i < moreVictims; i++) {
      cluster.dispatcher.putNode(node("m" + i, 1).build());
    }
    cluster.fill("b", "b", moreVictims);
    cluster.submit(job("urgent", "a", 4).priority(1));
    assertThat(cluster.evicted).containsExactlyInAnyOrder("own", "theirs");
    assertThat(cluster.cards("a")).isEqualTo(4);
  }

  @Test
  void ownVictimThatCannotGo_justifiesNothing() {
    Cluster cluster = new Cluster(queue("a", 4), queue("b")).nodes(1, 8);
    cluster.submit(
        Gang.builder("own")
            .queue("a")
            .member(Member.of(pod("own", 2).build()).withEvictable(false)));
    cluster.fill("b", "b", 6);
    cluster.submit(job("urgent", "a", 4).priority(1));
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void victim_doesNotWinItsPlaceBack() {
    Cluster cluster = new Cluster(queue("b"), queue("a", 8)).nodes(1, 8);
    cluster.slowEviction = true;
    cluster.submit(job("low", "b", 8).priority(9));
    cluster.submit(job("claim", "a", 8));
    cluster.submit(job("again", "b", 8).priority(9));
    cluster.finish("low");
    assertThat(cluster.started).containsExactly("low", "claim");
    assertThat(cluster.evicted).containsExactly("low");
  }

  @Test
  void claim_isTakenUpOnceTheOtherQueueBorrows() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 8)).nodes(1, 8);
    cluster.submit(job("first", "b", 8));
    cluster.submit(job("claim", "a", 8));
    cluster.dispatcher.putNode(node("m0", 4).build());
    cluster.dispatcher.putNode(node("m1", 4).build());
    cluster.settle();
    assertThat(cluster.evicted).isEmpty();
    cluster.submit(gang("more", "b", 2, 4));
    assertThat(cluster.evicted).containsExactly("first");
  }

  @Test
  void reclaim_doesNotCountOnAStartThatTheSameDispatchTakesBack() {
    Cluster shared = new Cluster(queue("a", 8), queue("b", 8)).nodes(2, 8);
    shared.slowEviction = true;
    shared.submit(job("old", "a", 8).priority(5));
    shared.submit(job("low", "a", 8));
    shared.submit(job("reserved", "a", 8).priority(1));
    shared.dispatcher.gone("low");
    shared.dispatcher.submit(job("claim", "b", 8).allowedNodes(List.of("n0")).build());
    shared.submit(
        Gang.builder("urgent")
            .queue("a")
            .member(Pod.builder("urgent").cpu("64").build())
            .priority(2));
    assertThat(shared.started).containsExactly("old", "low", "urgent");
    assertThat(shared.evicted).containsExactly("low");
  }

  @Test
  void whatIsLent_comesBackBeforeOwnWorkIsEvicted() {
    Cluster cluster = new Cluster(queue("a", 6), queue("b")).nodes(1, 8);
    cluster.submit(job("lent", "b", 4).priority(100));
    cluster.fill("own", "a", 4);
    cluster.submit(job("urgent", "a", 2).priority(1));
    assertThat(cluster.evicted).containsExactly("lent");
  }

  @Test
  void aGangThatStraddlesItsGuarantee_goesLast() {
    Cluster cluster = new Cluster(queue("a", 1), queue("b"), queue("c", 16)).nodes(2, 8);
    cluster.submit(job("straddles", "a", 8));
    cluster.submit(job("borrows", "b", 8).priority(100));
    cluster.submit(job("first", "c", 8));
    cluster.submit(job("second", "c", 8));
    assertThat(cluster.evicted).containsExactly("borrows", "straddles");
  }

  @Test
  void aClaimOfCardMemory_reclaims() {
    Cluster cluster = new Cluster(queue("a", 1), queue("b"));
    cluster.dispatcher.putNode(
        Node.builder("n").cpu("8").gpu(Gpu.of(0, "A100").withMemory(80L << 30)).build());
    cluster.submit(job("borrows", "b", 1));
    cluster.submit(
        Gang.builder("claim")
            .queue("a")
            .member(Pod.builder("claim").gpuClaim(GpuClaim.of(1, 0, 20L << 30)).build()));
    assertThat(cluster.started).containsExactly("borrows", "claim");
  }

  @Test
  void extras_reclaimTogether_upToTheGuarantee() {
    Cluster cluster = new Cluster(queue("a", 6), queue("b")).nodes(1, 8);
    cluster.submit(job("seed", "a", 1));
    cluster.fill("b", "b", 7);
    cluster.slowEviction = true;
    cluster.dispatcher.withdraw("seed");
    cluster.submit(gang("elastic", "a", 8, 1).minMember(1));
    assertThat(cluster.evicted).hasSize(5);
  }

  @Test
  void aSiblingThatBorrows_doesNotUseUpTheClaimOfOneThatDoesNot() {
    Cluster cluster =
        new Cluster(
                queue("org").child(queue("x", 4).build()).child(queue("y", 4).build()), queue("p"))
            .nodes(2, 8);
    cluster.submit(
        Gang.builder("y")
            .queue("org.y")
            .member(Member.of(Cluster.pod("y", 8).build()).withEvictable(false)));
    cluster.submit(job("p", "p", 8));
    cluster.submit(job("x", "org.x", 4));
    assertThat(cluster.evicted).containsExactly("p");
  }

  @Test
  void theMinRuntimeOfAQueue_appliesBelowIt() {
    Cluster cluster =
        new Cluster(
                queue("org").minRuntime(Cluster.minutes(30)).child(queue("x").build()),
                queue("p", 8))
            .nodes(1, 8);
    cluster.submit(job("x", "org.x", 8));
    cluster.submit(job("p", "p", 8));
    cluster.at(29);
    assertThat(cluster.evicted).isEmpty();
    cluster.at(30);
    assertThat(cluster.evicted).containsExactly("x");
  }

  @Test
  void theGuaranteeInTheWay_isNamed() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 8)).nodes(1, 8);
    cluster.submit(job("first", "a", 8));
    cluster.submit(job("second", "b", 8));
    assertThat(cluster.status("second").reasons())
        .filteredOn(reason -> reason.code() == ReasonCode.QUEUE_GUARANTEE)
        .extracting(Reason::subject)
        .containsExactly("a");
  }

  @ParameterizedTest
  @CsvSource({"2, c-6 c-7", "6, b2 c-6 c-7", "8, b1 b2", "9, ''"})
  void theExampleOfTheDocs(int cards, String victims) {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 2), queue("c", 6)).nodes(1, 16);
    cluster.submit(job("b1", "b", 4));
    cluster.submit(job("b2", "b", 4));
    cluster.submit(gang("c", "c", 8, 1).minMember(6));
    cluster.submit(job("claim", "a", cards));
    assertThat(cluster.evicted.stream().sorted().collect(Collectors.joining(" ")))
        .isEqualTo(victims);
  }

  @Test
  void aSmallGangBesideALargeBorrower_doesNotShieldIt() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b", 8)).nodes(2, 8);
    for (String node : List.of("n0", "n1")) {
      cluster.submit(job("large-" + node, "b", 5).allowedNodes(List.of(node)));
      cluster.submit(job("small-" + node, "b", 1).allowedNodes(List.of(node)));
    }
    cluster.submit(job("claim", "a", 8));
    assertThat(cluster.evicted).containsExactlyInAnyOrder("large-n1", "small-n1");
  }

  @Test
  void borrowedCpu_comesBackFromPodsWithACard_whileCardsArePlentiful() {
    Cluster cluster =
        new Cluster(queue("a", 4).guaranteed("cpu", "32"), queue("b", 4).guaranteed("cpu", "32"))
            .nodes(1, 8);
    for (String name : List.of("b1", "b2")) {
      cluster.submit(Gang.builder(name).queue("b").member(Cluster.pod(name, 1).cpu("30").build()));
    }
    cluster.submit(
        Gang.builder("claim").queue("a").member(Cluster.pod("claim", 4).cpu("16").build()));
    assertThat(cluster.evicted).containsExactly("b2");
  }

  @Test
  void smallGang_doesNotEvictMuchOfItsOwnQueue_toBeAbleToReclaim() {
    Cluster cluster = new Cluster(queue("a", 2), queue("b")).nodes(3, 8);
    cluster.submit(job("borrower", "b", 8).allowedNodes(List.of("n0")));
    cluster.fill("own", "a", 16);
    cluster.submit(job("urgent", "a", 1).priority(1).allowedNodes(List.of("n0")));
    assertThat(cluster.evicted).isEmpty();
  }

  private static Gang.Builder on(String node, String name, String queue, int cards) {
    return job(name, queue, cards).allowedNodes(List.of(node));
  }

  @Test
  void nobodyIsEvictedOnlyToSteerThePreemptorToAnotherNode() {
    Queue.Builder parent =
        queue("p")
            .max("cpu", "4")
            .child(queue("a").build())
            .child(queue("b", 3).guaranteed("cpu", "4").build());
    Cluster cluster = new Cluster(parent, queue("q")).nodes(2, 4);
    cluster.dispatcher.setProfile(
        Profile.empty()
            .plus(
                Score.of(
                    "fewest-free",
                    (pod, node) -> 100 - (int) (node.free(Resource.GPU) / Gpu.WHOLE)),
                1));
    cluster.submit(on("n0", "sibling", "p.a", 2));
    cluster.submit(on("n0", "bystander", "q", 2));
    cluster.submit(on("n1", "own", "p.b", 2));
    cluster.slowEviction = true;
    cluster.submit(job("claim", "p.b", 2));
    assertThat(cluster.evicted).containsExactly("sibling");
  }

  @Test
  void nobodyIsEvictedForAMaximumThatARevokedStartFilled() {
    Queue.Builder parent =
        queue("p")
            .max("gpu", "5")
            .child(queue("a").build())
            .child(queue("b").guaranteed("cpu", "6").build())
            .child(queue("y", 5).build());
    Cluster cluster = new Cluster(parent, queue("q")).nodes(3, 4);
    cluster.submit(on("n2", "own", "p.y", 1));
    cluster.submit(gang("old", "p.a", 2, 1).minMember(2).allowedNodes(List.of("n0")));
    cluster.submit(on("n1", "x", "q", 4));
    cluster.submit(on("n2", "z", "q", 3));
    cluster.dispatcher.gone("old-1");
    cluster.settle();
    cluster.at(60);
    cluster.slowEviction = true;
    cluster.dispatcher.submit(on("n0", "unseen", "p.b", 3).build());
    cluster.dispatcher.submit(on("n1", "first", "p.y", 1).build());
    cluster.submit(on("n2", "second", "p.y", 2));
    assertThat(cluster.evicted).containsExactlyInAnyOrder("x", "z");
  }

  @Test
  void sharerOfARevokedStart_stays() {
    Cluster cluster =
        new Cluster(queue("b").guaranteed("cpu", "60"), queue("y", 5), queue("q")).nodes(3, 4);
    cluster.submit(on("n2", "own", "y", 1));
    cluster.submit(on("n1", "sharer", "q", 1));
    Member unseen =
        Member.of(Cluster.pod("unseen", 4).build()).withSharers(Map.of("sharer", "claim x"));
    cluster.dispatcher.submit(
        Gang.builder("unseen").queue("b").member(unseen).allowedNodes(List.of("n0")).build());
    cluster.submit(on("n0", "claim", "y", 4));

    assertThat(cluster.started).containsExactly("own", "sharer", "claim");
    assertThat(cluster.evicted).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aBorrowerThatWasServedFirst_losesItsStartBeforeAnybodyIsEvicted(int members) {
    Queue.Builder parent = queue("a").child(queue("x", 3).build()).child(queue("z").build());
    Cluster cluster = new Cluster(parent, queue("b", 2)).nodes(1, 5);
    cluster.submit(job("old", "a.x", 3));
    cluster.submit(job("bystander", "a.z", 1));
    cluster.submit(job("next", "b", 3));
    cluster.submit(gang("owed", "a.x", members, 1).minMember(2));
    cluster.finish("old");

    assertThat(cluster.evicted).isEmpty();
    assertThat(cluster.started).doesNotContain("next");
    assertThat(cluster.status("owed").placements()).hasSize(members);
  }
}
