#include "python-controller.h"

#include <ns3/time-grid.h>

#include <ns3/simulator.h>

namespace ns3
{

PythonController::PythonController(ns3bridge::Agent& agent,
                                   const Environment& environment,
                                   const Time& period)
    : m_agent(agent),
      m_environment(environment),
      m_period(period),
      m_table(agent, "cells")
{
    m_table.Column("time_ms", &Report::timeMs)
        .Column("delay_ms", &Report::delayMs)
        .Column("used", &Report::used)
        .Column("used_earlier", &Report::usedEarlier)
        .Column("detected", &Report::detected)
        .Column("granted", &Report::granted)
        .Column("connected", &Report::connected)
        .Column("gave_up", &Report::gaveUp)
        .Column("barring_tests", &Report::barringTests)
        .Column("barred", &Report::barred)
        .Column("backlog", &Report::backlog)
        .Column("advised_factor", &Report::advisedFactor);
    ns3bridge::Table& actions = agent.AddActions(m_table.GetTable());
    m_barringFactor = actions.AddColumn<double>("barring_factor");
    m_backoffMs = actions.AddColumn<double>("backoff_ms");
    m_offsetDb = actions.AddColumn<double>("offset_db");
    const PrachConfiguration& prach = *environment.network.prach;
    const double slots = InMilliseconds(period) / InMilliseconds(prach.GetPeriod());
    agent.SetMetadata("preambles_in_period", std::to_string(slots * prach.GetPreambles()));
}

void
PythonController::StartEpisode()
{
    m_origin = Simulator::Now();
    m_reports.assign(m_environment.network.trxps.size(), {});
    Simulator::ScheduleNow(&PythonController::Decide, this);
}

void
PythonController::CountEnd(const Request& request, Fate fate)
{
    if (request.Trxp() != NO_TRXP)
    {
        Report& report = m_reports[request.Trxp()];
        ++(fate == Fate::COMPLETED ? report.connected : report.gaveUp);
        report.delayMs += InMilliseconds(Simulator::Now() - request.start);
    }
}

void
PythonController::Decide()
{
    if (!m_agent.IsRunning())
    {
        return;
    }
    const auto& trxps = m_environment.network.trxps;
    for (size_t index = 0; index < trxps.size(); ++index)
    {
        const RachTrxp::Counts& counts = trxps[index]->GetCounts();
        const TrxpStatus& status = m_environment.users->GetStatus()[index];
        Report& report = m_reports[index];
        report.timeMs = InMilliseconds(Simulator::Now() - m_origin);
        report.used = counts.used;
        report.detected = counts.detected;
        report.granted = counts.granted;
        report.barringTests = status.barringTests;
        report.barred = status.barred;
        report.backlog = status.backlog;
        report.advisedFactor = trxps[index]->GetAdvisedFactor();
    }
    m_table.rows = m_reports;
    m_table.HandOver();
    if (Simulator::IsFinished())
    {
        return;
    }
    if (!m_agent.Exchange())
    {
        m_environment.StopTraffic();
        m_environment.users->Reset();
        return;
    }
    for (size_t row = 0; row < trxps.size(); ++row)
    {
        const Time backoff = NanoSeconds(std::llround(m_backoffMs[row] * 1e6));
        trxps[row]->SetBroadcast(
            {m_barringFactor[row], backoff, static_cast<float>(m_offsetDb[row])});
    }
    Simulator::Schedule(m_period - m_period / 4, &PythonController::CountEarlier, this);
}

/// So that Python can tell a period's last quarter from the rest.
void
PythonController::CountEarlier()
{
    for (size_t index = 0; index < m_reports.size(); ++index)
    {
        m_reports[index].usedEarlier = m_environment.network.trxps[index]->GetCounts().used;
    }
    Simulator::Schedule(m_period / 4, &PythonController::Decide, this);
}

} // namespace ns3
