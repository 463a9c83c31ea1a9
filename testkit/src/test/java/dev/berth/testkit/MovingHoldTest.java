package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MovingHoldTest {
  private static Gang.Builder job(int members, int cards) {
    return Gang.builder("job").members(members, Pod.builder("pod").gpus(cards).build());
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void holdBehindOneMemberOfABackfilledGang_comesToRest() {
    Host host = Host.of(() -> Dispatcher.builder().reserveAfter(Duration.ZERO));
    host.putNode(Node.builder("n").gpus(4, "A100").build());
    host.submit(job(1, 2).runtime(Duration.ofHours(2)).build());
    String first = host.submit(job(1, 4).build());
    host.dispatch();
    host.submit(job(2, 1).runtime(Duration.ofHours(1)).build());
    host.dispatch();
    host.withdraw(first);

    String holder = host.submit(job(1, 1).build());
    host.dispatch();
    host.dispatcher().invalidate();
    GangInvariants.assertAll(host, host.dispatch());

    assertThat(host.dispatcher().status(holder).orElseThrow().state())
        .isEqualTo(GangStatus.State.RESERVING);
  }
}
