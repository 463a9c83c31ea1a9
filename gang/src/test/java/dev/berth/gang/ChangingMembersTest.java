package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.topology.CellConfig;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChangingMembersTest {
  private final MemoryHost host = new MemoryHost(1);

  @Test
  void removingAMember_lowersAnImpliedMinimum() {
    host.create(gang("g", 3, 4)).berth.removeMember("g", "g-2");
    assertThat(host.settle().calls).containsExactly("start g-0", "start g-1");
    assertThat(host.restart().status("g").minimum()).isEqualTo(2);
  }

  @Test
  void aGangThatIsLeftBelowItsMinimum_waitsForAnotherMember() {
    host.create(gang("g", 3, 4).minMember(2));
    host.berth.succeeded(host.id("g-0"));
    host.berth.gone(host.id("g-1"));
    host.berth.removeMember("g", "g-2");

    assertThat(host.settle().status("g").reasons().get(0).message())
        .isEqualTo("has 1 member, needs 2");
    host.berth.addMembers("g", List.of(Member.of(Rig.cards("other", 4))));
    assertThat(host.settle().calls).containsExactly("start other");
  }

  @Test
  void aGangWithoutMembers_saysSo() {
    host.create(gang("g", 1, 16), Gang.builder("empty")).berth.removeMember("g", "g-0");
    assertThat(host.settle().cause("g")).isEqualTo(ReasonCode.TOO_FEW_MEMBERS);
    assertThat(host.cause("empty")).isEqualTo(ReasonCode.TOO_FEW_MEMBERS);
  }

  @Test
  void aMemberThatWouldBeRejected_isRefused() {
    CellConfig cells = Rig.racks(1, 1).quota("red", "RACK.NODE", 1).build();
    MemoryHost tenants = new MemoryHost(0, () -> Dispatcher.builder().cells(cells));
    tenants.create(gang("g", 1, 4).tenant("red"));
    Member odd =
        Member.of(Pod.builder("odd").gpuClaim(GpuClaim.whole(1).withModels("K80")).build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> tenants.berth.addMembers("g", List.of(odd)))
        .withMessageContaining("K80");
    assertThat(tenants.settle().status("g").waiting()).containsExactly("g-0");
  }

  @Test
  void anEvictedGang_waitsForItsOwnPods() {
    host.create(gang("g", 2, 4)).create(gang("urgent", 1, 8).priority(9));
    assertThat(host.cause("g")).isEqualTo(ReasonCode.STILL_STOPPING);
    assertThat(host.gone("g-0").status("g").reasons().get(0).message())
        .isEqualTo("waits for g-1 to stop");
  }
}
