package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.Example;

/** Each check fails on a dispatcher that does not know what its host has set. */
class SharingInvariantsTest {
  private final Host host =
      Host.of(Dispatcher::builder, CellConfig.none(), List.of(queue().build()));
  private final ConfiguredHost configured = new ConfiguredHost(host);

  SharingInvariantsTest() {
    host.putNode(Node.builder("n").gpus(8, "A100").build());
  }

  private static Queue.Builder queue() {
    return Queue.builder("q");
  }

  private static Gang.Builder job(int cards) {
    return Gang.builder("job")
        .queue("q")
        .user("ana")
        .member(Pod.builder("pod").gpus(cards).label("app", "web").build());
  }

  private Maintenance window(int inSeconds) {
    return Maintenance.of(
        "w", List.of("n"), host.now().plusSeconds(inSeconds), Duration.ofHours(1));
  }

  private void assertCaught(Turn turn, Queue.Builder queue, String fault) {
    assertThatThrownBy(
            () -> QueueInvariants.assertAll(host, ForgedTurns.withQueues(turn, queue.build())))
        .hasMessageContaining(fault);
  }

  @Example
  void limitsOfModelsAndUsers() {
    host.submit(job(2).build());
    host.submit(job(2).build());
    Turn turn = host.dispatch();

    QueueInvariants.assertAll(host, turn);
    assertCaught(turn, queue().max("gpu/A100", "3"), "maximum of gpu/A100");
    assertCaught(turn, queue().maxPerUser("gpu", "3"), "ana in q over its maximum");
    assertCaught(turn, queue().maxGangsPerUser(1), "one gang too many");
  }

  @Example
  void exclusiveGang_thatSharesItsNode_orIsChargedTooLittle() {
    String gang = host.submit(job(2).build());
    host.submit(job(2).build());
    Turn turn = ForgedTurns.withTerms(host.dispatch(), gang, terms -> terms.exclusive("node"));

    assertThatThrownBy(() -> GangInvariants.assertStartsAllowed(turn))
        .hasMessageContaining("shares an exclusive domain");
    assertCaught(turn, queue().max("gpu", "7"), "maximum of gpu");
    assertCaught(turn, queue(), "should use");
  }

  @Example
  void start_thatRunsIntoAWindow_andStaysInIt() {
    host.putMaintenance(window(60));
    host.dispatcher().removeMaintenance("w");
    host.submit(job(2).runtime(Duration.ofSeconds(61)).build());
    Turn turn = configured.dispatch();

    assertThatThrownBy(() -> GangInvariants.assertWindowsKept(host, turn))
        .hasMessageContaining("does not end before");
    host.pass(Duration.ofSeconds(60));
    assertThatThrownBy(configured::dispatch).hasMessageContaining("gangs in an open window");
  }

  @Example
  void drain_beforeItsWindow() {
    host.submit(job(2).build());
    host.dispatch();
    host.putMaintenance(window(60));
    host.dispatcher().putMaintenance(window(0));
    Turn turn = host.dispatch();

    assertThatThrownBy(() -> GangInvariants.assertVictimsWereInTheWay(host, turn))
        .hasMessageContaining("is in no open window");
  }

  private void submitARivalUnderSrtf() {
    host.submit(job(8).runtime(Duration.ofHours(1)).build());
    configured.dispatch();
    host.submit(job(8).runtime(Duration.ofMinutes(1)).build());
    host.dispatcher().setJobOrder(JobOrder.srtf());
  }

  @Example
  void evictionByOrder_underAnOrderThatEvictsNobody() {
    submitARivalUnderSrtf();
    Turn turn = host.dispatch();

    assertThatThrownBy(() -> GangInvariants.assertBordersRespected(host, turn))
        .hasMessageContaining("evicts nobody");
  }

  @Example
  void evictionByService_ofAGangThatHasHadNone() {
    host.setJobOrder(JobOrder.las());
    submitARivalUnderSrtf();

    assertThatThrownBy(configured::dispatch).hasMessageContaining("first level");
  }

  @Example
  void evictionByTimeLeft_ofAShorterGang() {
    host.setJobOrder(JobOrder.srtf());
    host.submit(job(8).runtime(Duration.ofHours(1)).build());
    configured.dispatch();
    host.pass(Duration.ofMinutes(5));
    host.submit(job(8).runtime(Duration.ofHours(2)).build());
    host.dispatcher().setJobOrder(JobOrder.las());

    assertThatThrownBy(configured::dispatch).hasMessageContaining("no more time left");
  }

  private void budgetsThatTheDispatcherLacks(int allowed, String... names) {
    host.submit(job(8).build());
    host.dispatch();
    HostEvents.catchUp(host);
    for (String name : names) {
      configured.putBudget(
          DisruptionBudget.of(name, "default", Selector.of("app", "web"), allowed)
              .withEnforced(true));
      host.dispatcher().removeBudget(name);
    }
  }

  @Example
  void owner_thatPassesAnEnforcedBudget() {
    budgetsThatTheDispatcherLacks(0, "web");
    host.reconfigure(
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .cell(PhysicalCell.ofType("NODE").withAddress("n"))
            .quota("red", "NODE", 1)
            .build());
    host.submit(job(8).tenant("red").build());

    assertThatThrownBy(configured::dispatch).hasMessageContaining("breaks");
  }

  @Example
  void victim_ofTwoEnforcedBudgets() {
    budgetsThatTheDispatcherLacks(1, "one", "other");
    host.submit(job(8).priority(1).build());

    assertThatThrownBy(configured::dispatch).hasMessageContaining("enforced budgets count");
  }
}
