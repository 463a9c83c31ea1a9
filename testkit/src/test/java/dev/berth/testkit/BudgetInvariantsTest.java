package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;
import net.jqwik.api.Example;

class BudgetInvariantsTest {
  private final Host host = Host.of(Dispatcher::builder);
  private final ConfiguredHost configured = new ConfiguredHost(host);

  private static Gang.Builder job(int cards, String app) {
    return Gang.builder("job").member(Pod.builder("pod").gpus(cards).label("app", app).build());
  }

  /** Fills a node with two pods of which a budget lets one go. */
  private void fill() {
    host.putNode(Node.builder("n").gpus(8, "A100").build());
    configured.putBudget(DisruptionBudget.of("web", "default", Selector.of("app", "web"), 1));
    host.submit(job(4, "web").build());
    host.submit(job(4, "web").build());
    host.dispatch();
  }

  private List<Action.Evict> checkedEvictions() {
    return configured.dispatch().actions(Action.Evict.class);
  }

  @Example
  void whatIsLeft_outlastsARestart() {
    fill();
    host.submit(job(4, "urgent").priority(1).build());
    assertThat(checkedEvictions()).hasSize(1);
    host.restart(1);
    host.submit(job(4, "urgent").priority(1).build());
    assertThat(checkedEvictions()).isEmpty();
  }

  @Example
  void onePlanThatTakesTooMany_isCaught() {
    fill();
    host.dispatcher().removeBudget("web");
    host.submit(job(8, "urgent").priority(1).build());
    assertThatThrownBy(this::checkedEvictions).hasMessageContaining("breaks");
  }

  @Example
  void twoPlansThatTakeTooMany_areCaught() {
    fill();
    host.dispatcher().removeBudget("web");
    host.submit(job(4, "urgent").priority(1).build());
    host.submit(job(4, "urgent").priority(1).build());
    assertThatThrownBy(this::checkedEvictions).hasMessageContaining("breaks");
  }

  @Example
  void ownerThatTakesBackItsCell_isNotBound() {
    fill();
    host.reconfigure(
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .cell(PhysicalCell.ofType("NODE").withAddress("n"))
            .quota("red", "NODE", 1)
            .build());
    host.submit(job(8, "owner").tenant("red").build());
    assertThat(checkedEvictions()).hasSize(2);
  }
}
