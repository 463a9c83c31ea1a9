package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import net.jqwik.api.Example;

class BarredBackfillTest {
  private static Gang.Builder job(int members, int cards) {
    return Gang.builder("job").members(members, Pod.builder("pod").gpus(cards).build());
  }

  @Example
  void backfilledGangThatOverran_hasNotOverslept_thoughItsTwinWouldStart() {
    Host host = Host.of(() -> Dispatcher.builder().reserveAfter(Duration.ZERO));
    host.putNode(Node.builder("n").gpus(8, "A100").build());
    host.submit(job(1, 4).runtime(Duration.ofHours(1)).build());
    host.submit(job(1, 8).build());
    host.dispatch();
    Gang terms = job(2, 4).minMember(1).runtime(Duration.ofMinutes(1)).build();
    String backfilled = host.submit(terms);
    host.dispatch();
    host.pass(Duration.ofMinutes(2));
    Action.Evict evict = host.dispatch().actions(Action.Evict.class).get(0);
    host.end(host.pods.get(evict.placements().get(0).pod().name()), false);

    Turn turn = host.dispatch();

    assertThat(host.dispatcher().status(backfilled).orElseThrow().state())
        .isEqualTo(GangStatus.State.WAITING);
    assertThat(host.dispatcher().dryRun(terms).status().state())
        .isEqualTo(GangStatus.State.RUNNING);
    GangInvariants.assertAll(host, turn);
  }
}
