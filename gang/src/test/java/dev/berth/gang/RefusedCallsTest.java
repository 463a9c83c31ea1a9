package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What would break a later dispatch is refused at the door. */
class RefusedCallsTest {
  private static final Instant LAST = Instant.parse("9999-12-31T23:59:59Z");

  @Test
  void gangOnWhichTheOrderThrows_isRefused_andOthersRun() {
    Dispatcher dispatcher =
        Dispatcher.builder()
            .order(Comparator.comparing(gang -> gang.runtime().orElseThrow()))
            .build();
    dispatcher.putNode(node("n", 4));
    dispatcher.submit(gang("timed", 1, 1).runtime(Duration.ofHours(1)).build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> dispatcher.submit(gang("open", 1, 1).build()))
        .withMessageContaining("gang \"open\": the dispatcher's order failed");

    assertThat(dispatcher.status("open")).isEmpty();
    assertThat(dispatcher.dispatch(Instant.EPOCH)).singleElement().isInstanceOf(Action.Start.class);
  }

  @Test
  void mistypedTenantOnARunningGang_isRefused_andItKeepsItsGuarantee() {
    Rig rig = Rig.of(Rig.racks(1, 2).quota("blue", "RACK", 1).build());
    rig.run(gang("g", 1, 4).tenant("blue"));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.dispatcher.submit(gang("g", 2, 4).tenant("bleu").build()))
        .withMessageContainingAll("gang \"g\" has placed pods", "tenant \"bleu\" is not known");

    assertThat(rig.run().actions(Action.class)).isEmpty();
    assertThat(rig.status("g").guaranteed()).isTrue();
    assertThat(rig.status("g").waiting()).isEmpty();
  }

  @Test
  void unknownTenant_isTheStatusBeforeTheDispatch_andTheSubjectOfTheRejection() {
    Rig rig = Rig.of(node("n", 4));
    rig.dispatcher.submit(gang("g", 1, 1).tenant("bleu").build());

    Reason reason = rig.cause("g");

    assertThat(reason.code()).isEqualTo(ReasonCode.INVALID_REQUEST);
    assertThat(reason.subject()).isEqualTo("bleu");
    assertThat(rig.run().actions(Action.Reject.class))
        .extracting(Action.Reject::reason)
        .containsExactly(reason);
  }

  @Test
  void lonePodWithAGangsName_isRefused() {
    Rig rig = Rig.of(node("n", 4)).run(gang("g", 2, 1).priority(5));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.dispatcher.submit(Rig.cards("g", 1)))
        .withMessageStartingWith("pod \"g\" has the name of a gang that it is not in");

    assertThat(rig.run().actions(Action.class)).isEmpty();
  }

  @Test
  void timesPastTheYear9999_areRefusedEverywhere() {
    Instant late = LAST.plusSeconds(1);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Dispatcher.builder().build().dispatch(late))
        .withMessage("now is +10000-01-01T00:00:00Z; use a time before the year 10000");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> gang("g", 1, 1).submittedAt(Instant.MAX).build())
        .withMessageStartingWith("gang \"g\": submittedAt is");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PlacementRecord.of(List.of()).withStartedAt(late));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PlacementRecord.parse("v1;at=" + Instant.MAX))
        .withMessageContaining("is damaged at \"at=");
  }

  @Test
  void lastAllowedTime_withTheLongestWaits_overflowsNothing() {
    Duration century = Duration.ofDays(36_500);
    Dispatcher dispatcher = Dispatcher.builder().reserveAfter(century).build();
    dispatcher.putNode(node("n", 4));
    dispatcher.submit(gang("first", 1, 4).runtime(century).submittedAt(LAST).build());
    dispatcher.submit(gang("second", 1, 4).submittedAt(LAST).build());

    Action.Start start = (Action.Start) dispatcher.dispatch(LAST).get(0);

    PlacementRecord record = start.record(start.placements().get(0));
    assertThat(PlacementRecord.parse(record.encode()).startedAt()).contains(LAST);
    assertThat(dispatcher.nextDeadline()).contains(LAST.plus(century));
  }
}
