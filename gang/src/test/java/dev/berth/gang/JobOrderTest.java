package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JobOrderTest {
  private static Rig under(JobOrder order) {
    return new Rig(Dispatcher.builder().jobOrder(order), List.of(node("a", 8)));
  }

  private static Gang.Builder job(String name, int cards, int minutes) {
    return gang(name, 1, cards).runtime(Duration.ofMinutes(minutes));
  }

  @Test
  void strict_letsNobodyPass() {
    Rig rig = under(JobOrder.strict()).run(job("old", 4, 9), job("big", 8, 9), job("small", 1, 9));

    assertThat(rig.started()).containsExactly("old-0");
    assertThat(rig.cause("small").code()).isEqualTo(ReasonCode.BEHIND_ANOTHER);
    assertThat(rig.cause("small").subject()).isEqualTo("big");
    rig.dispatcher.withdraw("big");
    assertThat(rig.run().started()).containsExactly("small-0");
  }

  @Test
  void strict_passesAGangThatCanNeverFit() {
    assertThat(under(JobOrder.strict()).run(job("huge", 16, 9), job("small", 1, 9)).started())
        .containsExactly("small-0");
  }

  @Test
  void strict_letsAnotherTenantUseItsCells() {
    Rig rig =
        Rig.of(Rig.racks(1, 2).quota("red", "RACK.NODE", 1).quota("blue", "RACK.NODE", 1).build());
    rig.dispatcher.setJobOrder(JobOrder.strict());

    rig.run(
        job("first", 8, 9).tenant("red"),
        job("second", 8, 9).tenant("red"),
        job("blue", 8, 9).tenant("blue"));

    assertThat(rig.started()).containsExactly("first-0", "blue-0");
  }

  @Test
  void srtf_evictsWithinATenant() {
    Rig rig = Rig.of(Rig.racks(1, 2).quota("red", "RACK.NODE", 1).build());
    rig.dispatcher.setJobOrder(JobOrder.srtf());

    assertThat(
            rig.run(job("long", 8, 600).tenant("red"))
                .run(job("short", 8, 9).tenant("red"))
                .evicted())
        .containsExactly("long-0");
  }

  @Test
  void sjf_goesByRunTimeWithinAPriority_andEvictsNobody() {
    Rig rig = under(JobOrder.sjf()).run(job("old", 8, 99).priority(1));
    rig.run(
        gang("endless", 1, 8),
        job("long", 8, 9),
        job("short", 8, 1),
        job("high", 8, 50).priority(1));

    assertThat(rig.evicted()).isEmpty();
    assertThat(Stream.of("high", "short", "long", "endless"))
        .map(name -> rig.status(name).position().orElseThrow())
        .containsExactly(1, 2, 3, 4);
    assertThat(rig.end("old-0").end("high-0").started()).containsExactly("short-0");
  }

  @Test
  void srtf_evictsOnlyForLessThanIsLeft() {
    Rig rig = under(JobOrder.srtf()).run(job("old", 8, 60)).after(Duration.ofMinutes(40));

    assertThat(rig.run(job("thirty", 8, 30)).evicted()).isEmpty();
    assertThat(rig.run(job("ten", 8, 10)).actions(Action.Evict.class))
        .map(Action.Evict::reason)
        .containsExactly(EvictionReason.ORDER);
  }

  @Test
  void las_evictsOnceTheRunningGangHasHadALevelMore() {
    Rig rig = under(JobOrder.las()).run(gang("first", 1, 8), gang("second", 1, 8));

    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.dispatcher.nextDeadline()).contains(Instant.ofEpochSecond(75));
    assertThat(rig.after(Duration.ofSeconds(75)).evicted()).containsExactly("first-0");
  }

  @Test
  void aGangThatStarvedForItsRoom_keepsItThroughARepair() {
    Rig rig = under(JobOrder.srtf());
    rig.dispatcher.setReserveAfter(Duration.ofMinutes(5));
    Gang.Builder starved = gang("starved", 2, 4).minMember(2).runtime(Duration.ofHours(9));
    rig.run(job("old", 8, 20), starved).after(Duration.ofMinutes(10)).end("old-0");
    rig.end("starved-1").run(starved);
    assertThat(rig.started()).containsExactly("starved-1");

    assertThat(rig.run(job("short", 8, 1)).evicted()).isEmpty();
  }

  @Test
  void aUsersOrder_mayChangeAsGangsWait() {
    JobOrder responseRatio =
        Comparator.comparingDouble(
                (JobOrder.Entry job) ->
                    -(double) job.waited().toSeconds()
                        / (double) job.gang().runtime().orElseThrow().toSeconds())
            ::compare;
    Rig rig =
        under(responseRatio)
            .run(job("old", 8, 99))
            .run(job("long", 8, 20))
            .after(Duration.ofMinutes(10))
            .run(job("short", 8, 5));

    assertThat(rig.status("long").position()).hasValue(1);
    assertThat(rig.after(Duration.ofMinutes(10)).status("long").position()).hasValue(2);
    assertThat(rig.end("old-0").started()).containsExactly("short-0");
  }

  @Test
  void theOrder_canChangeUnderABacklog() {
    Rig rig = under(JobOrder.age()).run(job("old", 8, 99), job("long", 8, 9), job("short", 8, 1));
    rig.dispatcher.setJobOrder(JobOrder.sjf());

    assertThat(rig.end("old-0").started()).containsExactly("short-0");
  }
}
