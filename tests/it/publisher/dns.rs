//! An authoritative DNS server for the site's names.

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{RData, Record, RecordType};
use tokio::net::UdpSocket;

use super::{Shared, Site};

fn answer(question: &Message, site: &Site) -> Option<Message> {
    let query = question.queries.first()?;
    let name = query.name().to_ascii().trim_end_matches('.').to_lowercase();
    let lines = site.records.iter().filter_map(|line| line.strip_prefix(&name)?.strip_prefix(' ')?.split_once(' '));
    let mut records: Vec<(RecordType, &str)> = lines.map(|(kind, data)| (kind.parse().unwrap(), data)).collect();
    if records.is_empty() && site.has_host(&name) {
        records.push((RecordType::A, "127.0.0.1"));
    }
    let mut response = Message::response(question.metadata.id, question.metadata.op_code);
    response.metadata.authoritative = true;
    response.metadata.response_code = if records.is_empty() { ResponseCode::NXDomain } else { ResponseCode::NoError };
    response.add_query(query.clone());
    for (kind, data) in records.into_iter().filter(|(kind, _)| *kind == query.query_type()) {
        response.add_answer(Record::from_rdata(query.name().clone(), 60, RData::try_from_str(kind, data).unwrap()));
    }
    Some(response)
}

pub async fn serve(socket: UdpSocket, state: Shared) {
    let mut packet = [0; 1500];
    loop {
        let Ok((length, peer)) = socket.recv_from(&mut packet).await else { continue };
        let question = Message::from_vec(&packet[..length]).ok();
        if let Some(response) = question.and_then(|question| answer(&question, &state.lock().unwrap().site)) {
            let _ = socket.send_to(&response.to_vec().unwrap(), peer).await;
        }
    }
}
