package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.pod;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Gangs that would pass a maximum even if their queue were empty. */
class OversizedGangTest {
  private final Cluster cluster = new Cluster(team("4")).nodes(2, 8);

  private static Queue.Builder team(String cards) {
    return queue("team").max("gpu", cards).child(queue("x").max("cpu", "8").build());
  }

  private Reason reason(String gang) {
    return cluster.status(gang).reasons().get(0);
  }

  @Test
  void minimumAboveAMaximum_saysNever_andStartsOnceThatIsRaised() {
    cluster.submit(gang("big", "team.x", 3, 2));

    Reason reason = reason("big");
    assertThat(reason.code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
    assertThat(reason.subject()).isEqualTo("team");
    assertThat(reason.message())
        .isEqualTo(
            "can never start under the maximum of queue \"team\": needs 6 gpu at once, limit 4;"
                + " raise the maximum, ask for less or use another queue");
    assertThat(reason.shortage()).contains(new Shortage(Resource.GPU, 6000, 4000));
    assertThat(reason.evictionCouldHelp()).isFalse();
    assertThat(reason.newNodesCouldHelp()).isFalse();

    cluster.queues.update(List.of(team("6").build()));
    cluster.settle();
    assertThat(cluster.started).containsExactly("big");
  }

  @Test
  void maximumThatIsOnlyFull_doesNotHideAnAncestorsThatIsTooLow() {
    cluster.submit(gang("filler", "team.x", 4, 0));
    cluster.submit(job("big", "team.x", 5));
    assertThat(reason("big").subject()).isEqualTo("team");
    assertThat(reason("big").message()).startsWith("can never start");
    assertThat(reason("big").evictionCouldHelp()).isFalse();
  }

  @Test
  void minimumEqualToTheMaximum_onlyWaitsItsTurn() {
    cluster.submit(job("first", "team.x", 1));
    cluster.submit(gang("next", "team.x", 4, 2).minMember(2));
    assertThat(reason("next").message()).contains("would pass").doesNotContain("never");
    assertThat(reason("next").evictionCouldHelp()).isTrue();
  }

  @Test
  void largeMemberThatTheGangCanDoWithout_isNeverOnlyAsAnExtra() {
    cluster.submit(
        Gang.builder("mixed")
            .queue("team.x")
            .member(pod("large", 8).build())
            .member(pod("small", 1).nodeSelector("disk", "ssd").build())
            .minMember(1));
    assertThat(reason("mixed").message()).doesNotContain("never");

    cluster.dispatcher.putNode(Cluster.node("fast", 1).label("disk", "ssd").build());
    cluster.settle();
    assertThat(cluster.started).containsExactly("mixed");
    assertThat(reason("mixed").message()).startsWith("its extras can never start");
  }
}
